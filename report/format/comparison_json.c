#include <math.h>

#include "report/analysis/graph/graph.h"
#include "report/format/comparison.h"
#include "report/format/warnings.h"

static json_object *side_json(const Side *side)
{
    json_object *host = json_object_new_object();
    json_set(host, "name", json_text(side->host.name));
    json_set(host, "cpu_model", json_text(side->host.cpu_model));
    json_set(host, "cpus", json_number(host_cpus(&side->host)));
    json_set(host, "memory_bytes", json_count(side->host.memory_bytes));
    json_set(host, "disk", json_text(side->host.disk));
    json_set(host, "kernel", json_text(side->host.kernel));
    json_set(host, "virtualisation", json_text(side->host.virtualisation));

    json_object *walls = json_object_new_array();
    for (guint i = 0; i < side->runs->len; i++)
        json_object_array_add(walls, json_number(g_array_index(side->runs, RunDigest, i).wall_s));

    json_object *json = json_object_new_object();
    json_set(json, "name", json_text(side->name));
    json_set(json, "wall_s", json_number(side_wall_s(side)));
    json_set(json, "walls_s", walls);
    json_set(json, "complete", json_object_new_boolean(side->incomplete_runs == 0));
    json_set(json, "failed", json_object_new_boolean(side->failed_runs > 0));
    json_set(json, "bound", json_text(BOUND_NAMES[side->bound]));
    json_set(json, "jobs", json_count(side->jobs != SLOTS_UNLIMITED ? side->jobs : UNKNOWN));
    json_set(json, "compiler", json_text(side->compiler));
    json_set(json, "host", host);
    json_set(json, "cost_per_build", json_number(side_cost_per_build(side)));
    return json;
}

static json_object *piece_json(const Piece *piece)
{
    if (piece == nullptr)
        return nullptr;
    json_object *json = json_object_new_object();
    json_set(json, "weighted_s", json_number(piece->measures[PIECE_WEIGHTED_S]));
    json_set(json, "cpu_s", json_number(piece->measures[PIECE_CPU_S]));
    json_set(json, "peak_bytes", json_number(round(piece->measures[PIECE_PEAK_BYTES])));
    json_set(json, "count", json_number(piece->measures[PIECE_RUNS]));
    return json;
}

static json_object *moves_json(const GArray *moves, const char *context_key)
{
    json_object *rows = json_object_new_array();
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        json_object *row = json_object_new_object();
        json_set(row, "name", json_text(move_piece(move)->name));
        json_set(row, context_key, json_text(move_piece(move)->context));
        json_set(row, "change_s", json_number(move_change_s(move)));
        json_set(row, "work_changed", json_object_new_boolean(move->work_changed));
        json_set(row, "a", piece_json(move->pair.a));
        json_set(row, "b", piece_json(move->pair.b));
        json_object_array_add(rows, row);
    }
    return rows;
}

static void set_difference(json_object *json, const Comparison *comparison)
{
    json_object *causes = json_object_new_object();
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        json_set(causes, CAUSE_NAMES[cause], json_number(comparison->parts_s[cause]));
    json_set(json, "wall_ratio", json_number(comparison->wall_ratio));
    json_set(json, "cause", json_text(CAUSE_NAMES[comparison->cause]));
    json_set(json, "difference_s", json_number(comparison_difference_s(comparison)));
    json_set(json, "causes", causes);
    json_set(json, "cpu_time_ratio", json_number(comparison->cpu_time_ratio));
    json_set(json, "related", json_object_new_boolean(comparison->related));
}

json_object *comparison_json(const Comparison *comparison, const GPtrArray *warnings)
{
    json_object *json = answer_json_new(warnings), *sides = json_object_new_array();
    set_difference(json, comparison);
    json_object_array_add(sides, side_json(comparison->a));
    json_object_array_add(sides, side_json(comparison->b));
    json_set(json, "sides", sides);
    json_set(json, "stages", moves_json(comparison->stages, "phase"));
    json_set(json, "invocations", moves_json(comparison->invocations, "stage"));
    return json;
}

json_object *ranking_json(const GPtrArray *ranking, const GPtrArray *warnings)
{
    json_object *json = answer_json_new(warnings), *sides = json_object_new_array();
    for (guint i = 0; i < ranking->len; i++) {
        const Comparison *comparison = ranking->pdata[i];
        json_object *side = side_json(comparison->b);
        set_difference(side, comparison);
        json_object_array_add(sides, side);
    }
    json_set(json, "sides", sides);
    return json;
}

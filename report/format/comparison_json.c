#include "report/format/comparison_json.h"

#include <math.h>

#include "report/analysis/graph/graph.h"
#include "report/format/comparison_words.h"
#include "report/format/warnings.h"

static json_object *run_set_json(const RunSet *set)
{
    json_object *host = json_object_new_object();
    json_set(host, "name", json_text(set->host.name));
    json_set(host, "cpu_model", json_text(set->host.cpu_model));
    json_set(host, "cpus", json_number(host_cpus(&set->host)));
    json_set(host, "memory_bytes", json_count(set->host.memory_bytes));
    json_set(host, "disk", json_text(set->host.disk));
    json_set(host, "kernel", json_text(set->host.kernel));
    json_set(host, "virtualisation", json_text(set->host.virtualisation));

    json_object *walls = json_object_new_array();
    for (guint i = 0; i < set->runs->len; i++)
        json_object_array_add(walls, json_number(g_array_index(set->runs, RunTimes, i).wall_s));

    json_object *json = json_object_new_object();
    json_set(json, "name", json_text(set->name));
    json_set(json, "wall_s", json_number(set->wall_s));
    json_set(json, "walls_s", walls);
    json_set(json, "complete", json_object_new_boolean(run_set_incomplete_runs(set) == 0));
    json_set(json, "failed", json_object_new_boolean(set->flawed_runs[FLAW_FAILED] > 0));
    json_set(json, "bound", json_text(BOUND_NAMES[set->bound]));
    json_set(json, "jobs", json_count(set->slots != SLOTS_UNLIMITED ? set->slots : UNKNOWN));
    json_set(json, "compiler", json_text(set->compiler));
    json_set(json, "host", host);
    json_set(json, "cost_per_build", json_number(run_set_cost_per_build(set)));
    return json;
}

static json_object *item_json(const WorkItem *item)
{
    if (item == nullptr)
        return nullptr;
    json_object *json = json_object_new_object();
    json_set(json, "weighted_s", json_number(item_weighted_s(item)));
    json_set(json, "cpu_s", json_number(item_cpu_s(item)));
    json_set(json, "peak_bytes", json_number(round(item_value(item, METRIC_MEMORY))));
    json_set(json, "count", json_number(item->values[ITEM_INVOCATIONS]));
    return json;
}

static json_object *moves_json(const GArray *moves, const char *context_key)
{
    json_object *rows = json_object_new_array();
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        json_object *row = json_object_new_object();
        json_set(row, "name", json_text(pair_item(&move->pair)->name));
        json_set(row, context_key, json_text(pair_item(&move->pair)->context));
        json_set(row, "change_s", json_number(move->change_s));
        json_set(row, "work_changed", json_object_new_boolean(move->work_changed));
        json_set(row, "a", item_json(move->pair.a));
        json_set(row, "b", item_json(move->pair.b));
        json_object_array_add(rows, row);
    }
    return rows;
}

static void set_difference(json_object *json, const Comparison *comparison)
{
    json_object *causes = json_object_new_object();
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        json_set(causes, CAUSE_WORDS[cause].key, json_number(comparison->parts_s[cause]));
    json_set(json, "wall_ratio", json_number(comparison->wall_ratio));
    json_set(json, "cause", json_text(CAUSE_WORDS[comparison->cause].key));
    json_set(json, "difference_s", json_number(comparison->difference_s));
    json_set(json, "causes", causes);
    json_set(json, "cpu_time_ratio", json_number(comparison->diff.cpu_time_ratio));
    json_set(json, "related", json_object_new_boolean(comparison->diff.related));
}

json_object *comparisons_json(const GPtrArray *comparisons, const GPtrArray *warnings)
{
    json_object *json = answer_json_new(warnings), *sides = json_object_new_array();
    if (comparisons->len == 1) {
        const Comparison *comparison = comparisons->pdata[0];
        set_difference(json, comparison);
        json_object_array_add(sides, run_set_json(comparison->diff.a));
        json_object_array_add(sides, run_set_json(comparison->diff.b));
        json_set(json, "sides", sides);
        json_set(json, "stages", moves_json(comparison->stages, "phase"));
        json_set(json, "invocations", moves_json(comparison->invocations, "stage"));
        return json;
    }
    for (guint i = 0; i < comparisons->len; i++) {
        const Comparison *comparison = comparisons->pdata[i];
        json_object *side = run_set_json(comparison->diff.b);
        set_difference(side, comparison);
        json_object_array_add(sides, side);
    }
    json_set(json, "sides", sides);
    return json;
}

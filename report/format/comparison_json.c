#include "report/format/comparison.h"

#include <math.h>

#include "report/format/comparison_words.h"
#include "report/format/warnings.h"

static json_object *run_set_json(const RunSet *set)
{
    json_object *host =
        json_of({"name", json_text(set->host.name)}, {"cpu_model", json_text(set->host.cpu_model)},
                {"cpus", json_number(host_cpus(&set->host))},
                {"memory_bytes", json_count(set->host.memory_bytes)},
                {"disk", json_text(set->host.disk)}, {"kernel", json_text(set->host.kernel)},
                {"virtualisation", json_text(set->host.virtualisation)});

    json_object *walls = json_object_new_array();
    for (guint i = 0; i < set->runs->len; i++)
        json_object_array_add(walls, json_number(g_array_index(set->runs, RunTimes, i).wall_s));

    return json_of({"name", json_text(set->name)}, {"wall_s", json_number(set->wall_s)},
                   {"walls_s", walls},
                   {"complete", json_object_new_boolean(run_set_incomplete_runs(set) == 0)},
                   {"failed", json_object_new_boolean(set->flawed_runs[FLAW_FAILED] > 0)},
                   {"bound", json_text(BOUND_NAMES[set->bound])}, {"jobs", json_slots(set->slots)},
                   {"compiler", json_text(set->compiler)}, {"host", host},
                   {"instructions_per_cycle", json_number(set->instructions_per_cycle)},
                   {"core_speed", json_number(set->core_speed)},
                   {"cost_per_build", json_number(run_set_cost_per_build(set))},
                   {"currency", *set->currency != '\0' ? json_text(set->currency) : nullptr});
}

static json_object *item_json(const WorkItem *item)
{
    if (item == nullptr)
        return nullptr;
    return json_of({"weighted_s", json_number(item_weighted_s(item))},
                   {"wall_s", json_number(item_wall_s(item))},
                   {"cpu_s", json_number(item_cpu_s(item))},
                   {"peak_bytes", json_number(round(item_value(item, METRIC_MEMORY)))},
                   {"count", json_number(item->values[ITEM_INVOCATIONS])});
}

static json_object *moves_json(const GArray *moves, const char *context_key)
{
    static const char *const INPUTS[CHANGE_COUNT] = {[CHANGE_NONE] = "same",
                                                     [CHANGE_KNOWN] = "changed"};
    json_object *rows = json_object_new_array();
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        json_object *row = json_of({"name", json_text(pair_item(&move->pair)->name)},
                                   {context_key, json_text(pair_item(&move->pair)->context)},
                                   {"change_s", json_number(move->change_s)},
                                   {"work_changed", json_object_new_boolean(move->work_changed)},
                                   {"wait_changed", json_object_new_boolean(move->wait_changed)},
                                   {"inputs", json_text(INPUTS[move->pair.change])},
                                   {"a", item_json(move->pair.a)}, {"b", item_json(move->pair.b)});
        json_object_array_add(rows, row);
    }
    return rows;
}

static json_object *with_difference(json_object *json, const Comparison *comparison)
{
    json_object *causes = json_object_new_object();
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        json_set(causes, CAUSE_WORDS[cause].key, json_number(comparison->parts_s[cause]));
    return json_with(json, {"wall_ratio", json_number(comparison->wall_ratio)},
                     {"cause", json_text(CAUSE_WORDS[comparison->cause].key)},
                     {"difference_s", json_number(comparison->difference_s)}, {"causes", causes},
                     {"cpu_time_ratio", json_number(comparison->diff.cpu_time_ratio)},
                     {"work_ratio", json_number(comparison->diff.work_ratio)},
                     {"speed_source", json_text(SPEED_SOURCE_NAMES[comparison->diff.speed.source])},
                     {"files", changed_files_json(comparison->files)},
                     {"options", changed_options_json(&comparison->options)},
                     {"related", json_object_new_boolean(comparison->diff.related)});
}

json_object *comparisons_json(const GPtrArray *comparisons, const GPtrArray *warnings)
{
    json_object *json = answer_json_new(warnings), *sides = json_object_new_array();
    if (comparisons->len == 1) {
        const Comparison *comparison = comparisons->pdata[0];
        json_object_array_add(sides, run_set_json(comparison->diff.a));
        json_object_array_add(sides, run_set_json(comparison->diff.b));
        return json_with(with_difference(json, comparison), {"sides", sides},
                         {"stages", moves_json(comparison->stages, "phase")},
                         {"invocations", moves_json(comparison->invocations, "stage")});
    }
    for (guint i = 0; i < comparisons->len; i++) {
        const Comparison *comparison = comparisons->pdata[i];
        json_object_array_add(sides, with_difference(run_set_json(comparison->diff.b), comparison));
    }
    return json_with(json, {"sides", sides});
}

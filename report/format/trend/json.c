#include "report/format/trend/trend.h"

#include "report/format/comparison_words.h"
#include "report/format/trend/words.h"
#include "report/format/warnings.h"

static json_object *amount_json(double value, Figure figure)
{
    return figure == FIGURE_MEMORY && !isnan(value) ? json_count(llround(value))
                                                    : json_number(value);
}

static json_object *run_as_json(const TrendRun *run)
{
    json_object *labels = json_object_new_object();
    for (guint i = 0; i < run->labels->len; i++) {
        const Label *label = &g_array_index(run->labels, Label, i);
        json_object_object_add(labels, label->key, json_text(label->value));
    }
    g_autofree char *name = g_utf8_make_valid(run->path, -1);
    return json_of({"name", json_text(name)}, {"labels", labels},
                   {"started_unix_s", json_count(run->started_unix_us / G_USEC_PER_SEC)},
                   {"wall_s", json_number(run->measured[FIGURE_WALL])},
                   {"cpu_s", json_number(run->measured[FIGURE_CPU])},
                   {"peak_memory_bytes", amount_json(run->measured[FIGURE_MEMORY], FIGURE_MEMORY)},
                   {"slowness", run->series != NONE ? json_number(run->slowness) : nullptr},
                   {"crowding", json_number(run->crowding)}, {"series", json_count(run->series)},
                   {"left_out", json_text(OMISSION_TERMS[run->omission].key)});
}

static json_object *names_json(const char *const *names)
{
    size_t count = 0;
    while (count < CULPRITS_KEPT && names[count] != nullptr)
        count++;
    return json_texts(names, count);
}

static json_object *shift_json(const Series *series, const Shift *shift)
{
    const TrendRun *run = series_run(series, shift->after);
    return json_of(
        {"run", json_count((int64_t)run->index)},
        {"from_run", json_count((int64_t)series_run(series, shift->before)->index)},
        {"series", json_count(run->series)}, {"commit", json_text(run->commit)},
        {"other_commits", json_count((int64_t)shift->other_commits)},
        {"metric", json_text(FIGURE_TERMS[shift_figure(shift)].key)},
        {"ratio", json_number(shift_ratio(shift))},
        {"cause", json_text(shift->cause < CAUSE_COUNT ? CAUSE_WORDS[shift->cause].key : nullptr)},
        {"wall_ratio", json_number(shift->ratios[FIGURE_WALL])},
        {"cpu_ratio", json_number(shift->ratios[FIGURE_CPU])},
        {"memory_ratio", json_number(shift->ratios[FIGURE_MEMORY])},
        {"stage", json_text(shift->stage)}, {"files", names_json(shift->files)},
        {"invocations", names_json(shift->invocations)});
}

static void add_steps(json_object *array, const Series *series, const GArray *steps)
{
    for (guint i = 0; i < steps->len; i++)
        json_object_array_add(array, shift_json(series, &g_array_index(steps, Shift, i)));
}

static json_object *stage_json(const StageCurves *stage, size_t run_count)
{
    static const char *const KEYS[FIGURE_COUNT] = {[FIGURE_WALL] = "weighted_s",
                                                   [FIGURE_CPU] = "cpu_s",
                                                   [FIGURE_MEMORY] = "peak_memory_bytes"};
    json_object *json = json_of({"name", json_text(stage->name)});
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        json_object *values = json_object_new_array();
        for (size_t at = 0; at < run_count; at++)
            json_object_array_add(values, amount_json(stage->values[figure][at], figure));
        json_set(json, KEYS[figure], values);
    }
    return json;
}

static json_object *series_json(const Series *series)
{
    const TrendRun *latest = series_latest(series);
    json_object *runs = json_object_new_array(), *stages = json_object_new_array();
    for (guint at = 0; at < series->runs->len; at++)
        json_object_array_add(runs, json_count((int64_t)series_run(series, at)->index));
    for (guint i = 0; i < series->stages->len; i++)
        json_object_array_add(
            stages, stage_json(&g_array_index(series->stages, StageCurves, i), series->runs->len));
    json_object *host =
        json_of({"name", json_text(series->has_one_host_name ? latest->host_name : nullptr)},
                {"cpu_model", json_text(latest->cpu_model)}, {"cpus", json_number(latest->cpus)},
                {"memory_bytes", json_count(latest->host_memory_bytes)});
    return json_of({"command", json_text(latest->command)},
                   {"directory", json_text(latest->directory)},
                   {"incremental", json_object_new_boolean(latest->is_incremental)},
                   {"governed", json_object_new_boolean(latest->is_governed)},
                   {"capture", json_text(latest->capture)}, {"host", host}, {"runs", runs},
                   {"stages", stages});
}

static int by_run(const void *a, const void *b)
{
    return json_object_get_int(json_object_object_get(*(json_object *const *)a, "run")) -
           json_object_get_int(json_object_object_get(*(json_object *const *)b, "run"));
}

json_object *trend_json(const Trend *trend, const GPtrArray *warnings)
{
    json_object *runs = json_object_new_array(), *all_series = json_object_new_array();
    json_object *steps = json_object_new_array(), *host_steps = json_object_new_array();
    json_object *growth = json_object_new_array();
    for (guint i = 0; i < trend->runs->len; i++)
        json_object_array_add(runs, run_as_json(trend->runs->pdata[i]));
    for (guint i = 0; i < trend->series->len; i++) {
        const Series *series = trend->series->pdata[i];
        json_object_array_add(all_series, series_json(series));
        add_steps(steps, series, series->steps);
        add_steps(host_steps, series, series->host_steps);
        if (series->growth != nullptr)
            json_object_array_add(growth, shift_json(series, series->growth));
    }
    json_object_array_sort(steps, by_run);
    json_object_array_sort(host_steps, by_run);
    return json_with(answer_json_new(warnings), {"steps", steps}, {"growth", growth},
                     {"host_steps", host_steps}, {"series", all_series}, {"runs", runs});
}

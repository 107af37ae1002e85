#include "report/analysis/check/subjects.h"

#include <fnmatch.h>
#include <string.h>

#include "base/interned.h"
#include "base/order.h"
#include "report/analysis/labels.h"
#include "report/analysis/stages/totals.h"

static bool name_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_PATHNAME) == 0;
}

/* The name under which `pattern` covers the stage, or null: the start of its path, that with its
 * phase, or its phase alone. */
static const char *covering_name(const Stage *stage, const char *pattern)
{
    const char *phase = PHASE_NAMES[stage->phase];
    g_autoptr(GString) path = g_string_new(nullptr);
    /* A wildcard does not take in the stages that belong to no component. */
    bool component = strcmp(stage->path[0], TOP_STAGE) != 0 && stage->invocation_count > 0;
    for (uint32_t i = 0; (component || *pattern != '*') && i < stage->depth; i++) {
        g_string_append_printf(path, "%s%s", i > 0 ? "/" : "", stage->path[i]);
        if (name_matches(pattern, path->str))
            return g_intern_string(path->str);
        g_autofree char *with_phase = g_strconcat(path->str, " ", phase, nullptr);
        if (g_str_has_suffix(pattern, with_phase + path->len) && name_matches(pattern, with_phase))
            return g_intern_string(with_phase);
    }
    g_autofree char *label = stage_label(stage);
    return strcmp(pattern, phase) == 0 || strcmp(pattern, label) == 0 ? g_intern_string(pattern)
                                                                      : nullptr;
}

/* Sets each row's weighted_ns to the time for which any of its invocations was running. A driver
 * lives on while other stages work, so it adds only the time in which it was alone. */
static void measure_activity(const Profile *profile, const int32_t *row_of_stage, Stage *rows)
{
    for (size_t i = 0; i < invocations_active_span_count(profile->invocations); i++) {
        ActiveSpan span = invocations_active_span(profile->invocations, i);
        const Invocation *invocation = &profile->invocations->items[span.invocation];
        if (row_of_stage[stage_index_of(profile->stages, invocation)] == NONE)
            continue;
        Stage *row = &rows[row_of_stage[stage_index_of(profile->stages, invocation)]];
        if (invocation->kind == KIND_DRIVER) {
            row->weighted_ns += span.start_ns == invocation->start_ns ? invocation->weighted_ns : 0;
        } else if (span.end_ns > row->end_ns) {
            row->weighted_ns += span.end_ns - MAX(span.start_ns, row->end_ns);
            row->end_ns = span.end_ns;
        }
    }
}

static double slowdown_of(int64_t cpu_ns, double work_s)
{
    return cpu_ns > 0 && work_s > 0 ? seconds_from_ns(cpu_ns) / work_s : 1;
}

static void add_stage_subjects(GArray *subjects, const Profile *profile, const Limit *limit,
                               const double *stage_work_s)
{
    g_autoptr(GHashTable) row_of_name = g_hash_table_new(nullptr, nullptr);
    g_autofree int32_t *row_of_stage = g_new(int32_t, profile->stages->count + 1);
    g_autofree Stage *rows = g_new(Stage, profile->stages->count + 1);
    g_autofree double *row_work_s = g_new0(double, profile->stages->count + 1);
    for (size_t i = 0; i < profile->stages->count; i++) {
        const char *name = covering_name(&profile->stages->items[i], limit->stage);
        row_of_stage[i] = NONE;
        if (name == nullptr)
            continue;
        Stage *row = g_hash_table_lookup(row_of_name, name);
        if (row == nullptr) {
            row = &rows[subjects->len];
            *row = (Stage){.usage = USAGE_UNKNOWN, .peak_memory_bytes = UNKNOWN};
            g_hash_table_insert(row_of_name, (char *)name, row);
            g_array_append_vals(subjects, &(Measurement){.name = name}, 1);
        }
        usage_fold(&row->usage, &profile->stages->items[i].usage);
        row_of_stage[i] = (int32_t)(row - rows);
        row_work_s[row - rows] += stage_work_s != nullptr ? stage_work_s[i] : 0;
    }
    if (limit->metric == METRIC_WALL)
        measure_activity(profile, row_of_stage, rows);
    if (limit->metric == METRIC_MEMORY)
        totals_find_peaks(profile->stages, row_of_stage, rows, subjects->len);
    for (guint i = 0; i < subjects->len; i++) {
        MetricId metric = limit->metric == METRIC_WALL ? METRIC_WEIGHTED : limit->metric;
        Measurement *subject = &g_array_index(subjects, Measurement, i);
        subject->actual = stage_metric(&rows[i], metric);
        subject->slowdown = slowdown_of(rows[i].usage.cpu_ns, row_work_s[i]);
    }
}

GArray *subjects_of(const Profile *profile, const Limit *limit, const double *stage_work_s)
{
    GArray *subjects = g_array_new(false, false, sizeof(Measurement));
    if (limit->scope == SCOPE_STAGE) {
        add_stage_subjects(subjects, profile, limit, stage_work_s);
        return subjects;
    }
    double work_s = 0;
    for (size_t i = 0; stage_work_s != nullptr && i < profile->stages->count; i++)
        work_s += stage_work_s[i];
    Stage build = profile_as_stage(profile);
    Measurement whole = {.name = "",
                         .actual = stage_metric(&build, limit->metric),
                         .slowdown = slowdown_of(build.usage.cpu_ns, work_s)};
    return g_array_append_val(subjects, whole);
}

static void *value_key(const char *subject, MetricId metric)
{
    return (void *)intern_printf("%d/%s", metric, subject);
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void baseline_add_run(RunSet *baseline, const GArray *limits, const Profile *profile)
{
    if (!run_set_add_if_repeat(baseline, profile)) {
        baseline->omitted_runs++;
        return;
    }
    for (guint i = 0; i < limits->len; i++) {
        const Limit *limit = &g_array_index(limits, Limit, i);
        if (!limit_is_on_growth(limit) || limit->scope == SCOPE_INVOCATION)
            continue;
        g_autoptr(GArray) subjects = subjects_of(profile, limit, nullptr);
        for (guint j = 0; j < subjects->len; j++) {
            const Measurement *subject = &g_array_index(subjects, Measurement, j);
            void *key = value_key(subject->name, limit->metric);
            GArray *values = g_hash_table_lookup(baseline->limited_values, key);
            if (values == nullptr) {
                values = g_array_new(false, false, sizeof(int64_t));
                g_hash_table_insert(baseline->limited_values, key, values);
            }
            g_array_sort(g_array_append_val(values, subject->actual), ascending);
        }
    }
}

bool baseline_value(const RunSet *baseline, const char *subject, MetricId metric, int64_t *value)
{
    const GArray *values =
        g_hash_table_lookup(baseline->limited_values, value_key(subject, metric));
    if (values == nullptr)
        return false;
    const int64_t *sorted = (const int64_t *)values->data;
    *value = sorted[values->len / 2];
    if (metric == METRIC_OF(cpu_ns) && sorted[0] != UNKNOWN) {
        *value = 0;
        for (guint i = 0; i < values->len; i++)
            *value += sorted[i] / values->len;
    }
    return true;
}

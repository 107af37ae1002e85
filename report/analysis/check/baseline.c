#include "report/analysis/check/baseline.h"

#include "base/order.h"
#include "report/analysis/check/subjects.h"

Baseline *baseline_new(const char *name, const GArray *limits)
{
    Baseline *baseline = g_new(Baseline, 1);
    *baseline = (Baseline){
        limits, run_set_new(name),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref)};
    return baseline;
}

void baseline_free(Baseline *baseline)
{
    run_set_free(baseline->set);
    g_hash_table_unref(baseline->values);
    g_free(baseline);
}

static char *value_key(const char *subject, MetricId metric)
{
    return g_strdup_printf("%d/%s", metric, subject);
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void baseline_add_run(Baseline *baseline, const Profile *profile)
{
    run_set_add(baseline->set, profile);
    for (guint i = 0; i < baseline->limits->len; i++) {
        const Limit *limit = &g_array_index(baseline->limits, Limit, i);
        if (!limit_is_on_growth(limit) || limit->scope == SCOPE_INVOCATION)
            continue;
        g_autoptr(GArray) subjects = subjects_of(profile, limit);
        for (guint j = 0; j < subjects->len; j++) {
            const Subject *subject = &g_array_index(subjects, Subject, j);
            g_autofree char *key = value_key(subject->name, limit->metric);
            GArray *values = g_hash_table_lookup(baseline->values, key);
            if (values == nullptr) {
                values = g_array_new(false, false, sizeof(int64_t));
                g_hash_table_insert(baseline->values, g_steal_pointer(&key), values);
            }
            g_array_sort(g_array_append_val(values, subject->value), ascending);
        }
    }
}

const int64_t *baseline_value(const Baseline *baseline, const char *subject, MetricId metric)
{
    g_autofree char *key = value_key(subject, metric);
    const GArray *values = g_hash_table_lookup(baseline->values, key);
    return values != nullptr ? &g_array_index(values, int64_t, values->len / 2) : nullptr;
}

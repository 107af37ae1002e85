#include "report/analysis/trend/trend.h"

#include "base/order.h"
#include "report/analysis/trend/grouping.h"

static int by_start(const void *a, const void *b)
{
    return COMPARE((*(TrendRun *const *)a)->started_unix_us,
                   (*(TrendRun *const *)b)->started_unix_us);
}

static int by_rank(const void *a, const void *b)
{
    return COMPARE((*(TrendRun *const *)a)->rank, (*(TrendRun *const *)b)->rank);
}

static void *place_of(const TrendRun *run)
{
    return GSIZE_TO_POINTER(hash_text(run->command_key, run->directory));
}

/* Many a command that does much has no outputs that a recording knows of. So a run had nothing to
 * do only if the same command has outputs there at other times. */
static void omit_empty_runs(const GPtrArray *runs)
{
    g_autoptr(GHashTable) productive = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < runs->len; i++) {
        const TrendRun *run = runs->pdata[i];
        if (run->outputs > 0)
            g_hash_table_add(productive, place_of(run));
    }
    for (guint i = 0; i < runs->len; i++) {
        TrendRun *run = runs->pdata[i];
        if (run->omission == OMISSION_NONE && run->outputs == 0 &&
            g_hash_table_contains(productive, place_of(run)))
            run->omission = OMISSION_NOTHING_BUILT;
    }
}

/* A new array of the runs that count. An old commit that is built again would look like a step back
 * and another forth, so it goes beside that commit's first run. */
static GPtrArray *rank_runs(const GPtrArray *runs)
{
    GPtrArray *ranked = g_ptr_array_new();
    g_autoptr(GHashTable) firsts = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < runs->len; i++) {
        TrendRun *run = runs->pdata[i];
        run->index = i;
        run->is_first_of_commit =
            run->commit != nullptr && !g_hash_table_contains(firsts, run->commit);
        if (run->is_first_of_commit)
            g_hash_table_insert(firsts, (char *)run->commit, run);
        run->rank = ((TrendRun *)g_hash_table_lookup(firsts, run->commit) ?: run)->index;
        if (run->omission == OMISSION_NONE)
            g_ptr_array_add(ranked, run);
    }
    g_ptr_array_sort(ranked, by_rank); /* stable */
    for (guint i = 0; i < ranked->len; i++)
        ((TrendRun *)ranked->pdata[i])->rank = i;
    return ranked;
}

static int latest_first(const void *left, const void *right)
{
    const GPtrArray *a = *(GPtrArray *const *)left, *b = *(GPtrArray *const *)right;
    return by_rank(&b->pdata[b->len - 1], &a->pdata[a->len - 1]);
}

/* Their runs failed, or were on other hosts. Any of them may have caused the step. */
static size_t count_other_commits(const GPtrArray *runs, const Series *series, const Shift *step)
{
    const TrendRun *before = series_run(series, step->before),
                   *after = series_run(series, step->after);
    size_t count = 0;
    for (size_t i = before->index + 1; i < after->index; i++) {
        const TrendRun *run = runs->pdata[i];
        count += run->is_first_of_commit && run->commit != after->commit &&
                 run->command_key == after->command_key;
    }
    return count;
}

Trend *trend_new(GPtrArray *runs, RunReader reader)
{
    g_ptr_array_sort(runs, by_start); /* stable */
    omit_empty_runs(runs);
    g_autoptr(GPtrArray) ranked = rank_runs(runs);
    g_autoptr(GPtrArray) groups = group_runs(ranked, &reader);
    g_ptr_array_sort(groups, latest_first);

    Trend *trend = g_new(Trend, 1);
    *trend =
        (Trend){g_ptr_array_ref(runs), g_ptr_array_new_with_free_func((GDestroyNotify)series_free)};
    for (guint i = 0; i < groups->len; i++) {
        Series *series = series_new(groups->pdata[i], &reader);
        for (guint at = 0; at < series->runs->len; at++)
            series_run(series, at)->series = (int32_t)i;
        for (guint j = 0; j < series->steps->len; j++) {
            Shift *step = &g_array_index(series->steps, Shift, j);
            step->other_commits = count_other_commits(runs, series, step);
        }
        g_ptr_array_add(trend->series, series);
    }
    return trend;
}

void trend_free(Trend *trend)
{
    g_ptr_array_unref(trend->series);
    g_ptr_array_unref(trend->runs);
    g_free(trend);
}

GPtrArray *trend_baselines(const Trend *trend, size_t most)
{
    GPtrArray *baselines = g_ptr_array_new();
    const TrendRun *latest = trend->runs->pdata[trend->runs->len - 1];
    const Series *series = latest->series != NONE ? trend->series->pdata[latest->series] : nullptr;
    guint end = 0;
    if (series == nullptr || !g_ptr_array_find(series->runs, latest, &end) || end == 0)
        return baselines;
    for (size_t at = series_level_start(series, end, most); at < end; at++)
        g_ptr_array_add(baselines, series_run(series, at));
    return baselines;
}

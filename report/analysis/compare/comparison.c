#include "report/analysis/compare/comparison.h"

#include <math.h>

#include "base/order.h"
#include "report/analysis/compare/parts.h"

/* More than anybody reads, and few enough to pick without sorting a million. */
constexpr int MOVES_KEPT = 100;
/* Reruns of one compiler differ in peak RSS by about 2%. */
constexpr double OTHER_COMPILER_RSS_RATIO = 1.1;

static int by_change(const void *a, const void *b)
{
    return COMPARE(fabs(((const Move *)b)->change_s), fabs(((const Move *)a)->change_s));
}

/* Work that changed goes ahead of work that merely ran at another moment. */
static int by_work_then_change(const void *a, const void *b)
{
    return COMPARE(((const Move *)b)->work_changed, ((const Move *)a)->work_changed)
               ?: by_change(a, b);
}

static GArray *largest_moves(const WorkDiff *diff, const GArray *pairs, GCompareFunc order)
{
    GArray *moves = g_array_new(false, false, sizeof(Move));
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        double change_s = item_weighted_s(pair->b) - item_weighted_s(pair->a);
        top_offer(moves, MOVES_KEPT, &(Move){*pair, change_s, work_changed(diff, pair)}, order);
    }
    return moves;
}

static bool compilers_differ(const WorkDiff *diff, double speed_s)
{
    const char *a = diff->a->compiler, *b = diff->b->compiler;
    double rss_ratio = speed_s > 0 ? diff->median_rss_ratio : 1 / diff->median_rss_ratio;
    return speed_s != 0 && a != nullptr && b != nullptr &&
           (rss_ratio > OTHER_COMPILER_RSS_RATIO || !g_str_equal(a, b));
}

Comparison *comparison_new(const RunSet *a, const RunSet *b)
{
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.diff = work_diff_between(a, b),
                               .wall_ratio = b->wall_s / a->wall_s,
                               .difference_s = b->wall_s - a->wall_s};
    WorkDiff *diff = &comparison->diff;
    split_difference(diff, comparison->parts_s);
    comparison->cause = noise_set_aside(diff, comparison->parts_s);
    comparison->compilers_differ = compilers_differ(diff, comparison->parts_s[CAUSE_CPU_SPEED]);

    bool work_first = comparison->cause == CAUSE_WORK || comparison->cause == CAUSE_NOISE;
    g_autoptr(GArray) stages = pairs_find(a->work.stages, b->work.stages);
    comparison->stages = largest_moves(diff, stages, by_change);
    comparison->invocations =
        largest_moves(diff, diff->pairs, work_first ? by_work_then_change : by_change);
    work_diff_clear(diff);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    g_array_unref(comparison->stages);
    g_array_unref(comparison->invocations);
    g_free(comparison);
}

/* A build that stopped early goes last, however short it was. */
static int by_rank(const void *left, const void *right)
{
    const RunSet *a = *(RunSet *const *)left, *b = *(RunSet *const *)right;
    return COMPARE(run_set_unfinished(a) != FLAW_NONE, run_set_unfinished(b) != FLAW_NONE)
               ?: COMPARE(a->wall_s, b->wall_s);
}

GPtrArray *comparisons_build(GPtrArray *sets)
{
    bool ranked = sets->len > 2;
    if (ranked)
        g_ptr_array_sort(sets, by_rank);
    GPtrArray *comparisons = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
    for (guint i = ranked ? 0 : 1; i < sets->len; i++)
        g_ptr_array_add(comparisons, comparison_new(sets->pdata[0], sets->pdata[i]));
    return comparisons;
}

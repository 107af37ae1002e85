#include "report/analysis/compare/comparison.h"

#include <math.h>

#include "base/order.h"
#include "report/analysis/compare/parts.h"

/* More than anybody reads, and few enough to pick without sorting a million. */
constexpr int MOVES_KEPT = 100;
/* Reruns of one compiler differ in peak RSS by about 2%. */
constexpr double OTHER_COMPILER_RSS_RATIO = 1.1;
/* A busy disk holds a job up for less than this by chance. */
constexpr double SHORTEST_WAIT_CHANGE_S = 0.25;
/* A ranking looks for what most sides built among this many of them. */
constexpr guint REFERENCES_TRIED = 3;

static double size_of(const Move *move)
{
    return fabs(move->growth_s != 0 ? move->growth_s : move->change_s);
}

static int by_size(const void *a, const void *b)
{
    return COMPARE(size_of(b), size_of(a));
}

/* What changed goes ahead of what merely ran at another moment. */
static int changes_first(const void *a, const void *b)
{
    return COMPARE(move_is_change(b), move_is_change(a)) ?: by_size(a, b);
}

/* NAN where its wait for a core is unknown. */
static double asleep_s(const WorkItem *item)
{
    return item_wall_s(item) - item_cpu_s(item) -
           item_value(item, METRIC_OF(cpu_wait_ns)) / NS_PER_S;
}

/* A driver sleeps for as long as its jobs run, and a linker with threads may seem never to. */
static bool wait_changed(const Pair *pair)
{
    double a_s = asleep_s(pair->a), b_s = asleep_s(pair->b);
    double shorter_s = fmin(item_wall_s(pair->a), item_wall_s(pair->b));
    return !pair_item(pair)->is_driver && !isnan(a_s + b_s) &&
           fabs(fmax(b_s, 0) - fmax(a_s, 0)) > fmax(SHORTEST_WAIT_CHANGE_S, shorter_s / 2);
}

static Move move_of(const Pair *pair)
{
    return (Move){*pair, .change_s = item_weighted_s(pair->b) - item_weighted_s(pair->a)};
}

static void find_invocation_moves(Comparison *comparison)
{
    const WorkDiff *diff = &comparison->diff;
    comparison->invocations = g_array_new(false, false, sizeof(Move));
    for (guint i = 0; i < diff->pairs->len; i++) {
        Move move = move_of(&g_array_index(diff->pairs, Pair, i));
        move.work_changed = work_changed(diff, &move.pair);
        move.wait_changed = wait_changed(&move.pair);
        if (move.work_changed)
            move.growth_s = pair_work_s(diff, &move.pair) - item_cpu_s(move.pair.a);
        else if (move.wait_changed)
            move.growth_s = asleep_s(move.pair.b) - asleep_s(move.pair.a);
        comparison->change_count += move_is_change(&move);
        top_offer(comparison->invocations, MOVES_KEPT, &move, changes_first);
    }
}

static void find_stage_moves(Comparison *comparison)
{
    const WorkDiff *diff = &comparison->diff;
    WorkItems b_stages = diff->b->work.stages;
    g_autoptr(GArray) pairs = pairs_find(diff->a->work.stages, b_stages);
    comparison->stages = g_array_new(false, false, sizeof(Move));
    for (guint i = 0; i < pairs->len; i++) {
        Move move = move_of(&g_array_index(pairs, Pair, i));
        double before_s = item_cpu_s(move.pair.a);
        double work_s =
            move.pair.b != nullptr ? diff->stage_work_s[move.pair.b - b_stages.items] : 0;
        move.work_changed = is_beyond_chance(&diff->speed, before_s, work_s - before_s, INFINITY);
        top_offer(comparison->stages, MOVES_KEPT, &move, by_size);
    }
}

static bool compilers_differ(const WorkDiff *diff, double speed_s)
{
    const char *a = diff->a->compiler, *b = diff->b->compiler;
    double rss_ratio = speed_s > 0 ? diff->speed.median_rss : 1 / diff->speed.median_rss;
    return speed_s != 0 && diff->speed.source == SPEED_INFERRED && a != nullptr && b != nullptr &&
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

    find_stage_moves(comparison);
    find_invocation_moves(comparison);
    comparison->files = changed_files_find(diff);
    comparison->options = changed_options_find(diff);
    work_diff_clear(diff);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    g_array_unref(comparison->stages);
    g_array_unref(comparison->invocations);
    g_array_unref(comparison->files);
    g_free(comparison);
}

static bool are_related(const RunSet *a, const RunSet *b)
{
    g_autoptr(GArray) pairs = pairs_find(a->work.invocations, b->work.invocations);
    return pairs_are_related(pairs);
}

/* Unless most of the sides built one thing, they are all outsiders. */
static void mark_outsiders(GPtrArray *sets)
{
    for (guint reference = 0; reference < REFERENCES_TRIED; reference++) {
        guint insiders = 0;
        for (guint i = 0; i < sets->len; i++) {
            RunSet *set = sets->pdata[i];
            set->is_outsider = i != reference && !are_related(sets->pdata[reference], set);
            insiders += !set->is_outsider;
        }
        if (2 * insiders > sets->len)
            return;
    }
    for (guint i = 0; i < sets->len; i++)
        ((RunSet *)sets->pdata[i])->is_outsider = true;
}

/* A build that stopped early or did something else goes last, however short it was. */
static int by_rank(const void *left, const void *right)
{
    const RunSet *a = *(RunSet *const *)left, *b = *(RunSet *const *)right;
    return COMPARE(run_set_unfinished(a) != FLAW_NONE, run_set_unfinished(b) != FLAW_NONE)
               ?: COMPARE(a->is_outsider, b->is_outsider) ?: COMPARE(a->wall_s, b->wall_s);
}

GPtrArray *comparisons_build(GPtrArray *sets)
{
    bool ranked = sets->len > 2;
    if (ranked) {
        mark_outsiders(sets);
        g_ptr_array_sort(sets, by_rank);
    }
    GPtrArray *comparisons = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
    for (guint i = ranked ? 0 : 1; i < sets->len; i++)
        g_ptr_array_add(comparisons, comparison_new(sets->pdata[0], sets->pdata[i]));
    return comparisons;
}

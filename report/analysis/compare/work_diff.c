#include "report/analysis/compare/work_diff.h"

#include "report/analysis/compare/changes.h"
#include "report/analysis/compare/page_faults.h"

/* The pairs of one Change that moved as the others did, with B's CPU time on A's cores. */
typedef struct {
    double a_s;
    double b_s;
    double count;
} Group;

static double on_cores_of_a_s(const WorkDiff *diff, const Pair *pair)
{
    return item_cpu_s(pair->b) / pair_slowdown(&diff->speed, pair);
}

static Group sum_group(const WorkDiff *diff, Change change)
{
    Group group = {};
    double squares = 0;
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        if (pair->change != change || pair->match == MATCH_COUNT || pair_strays(&diff->speed, pair))
            continue;
        group.a_s += item_cpu_s(pair->a);
        group.b_s += on_cores_of_a_s(diff, pair);
        squares += pow(item_cpu_s(pair->a), 2) / pair_count(pair);
    }
    /* One long invocation among many short ones is hardly steadier than it is alone. */
    group.count = squares > 0 ? pow(group.a_s, 2) / squares : 0;
    return group;
}

/* Work that may be the same is given the benefit of the doubt, but no more. */
static double find_unknown_excess(const WorkDiff *diff)
{
    Group group = sum_group(diff, CHANGE_UNKNOWN);
    if (diff->speed.source < SPEED_MEASURED || fmin(group.a_s, group.b_s) < LEAST_WORK_S)
        return 1;
    double missed_share = group.count * diff->speed.sampling_error_s / group.a_s;
    double doubt = 1 + chance_share(&diff->speed, group.count) + missed_share;
    double growth = group.b_s / group.a_s;
    return growth / CLAMP(growth, 1 / doubt, doubt);
}

double pair_work_s(const WorkDiff *diff, const Pair *pair)
{
    if (pair->change == CHANGE_KNOWN || pair_strays(&diff->speed, pair))
        return on_cores_of_a_s(diff, pair);
    return item_cpu_s(pair->a) *
           (pair->change == CHANGE_NONE ? diff->speed.control_excess : diff->unknown_excess);
}

/* Where the others took more or fewer page faults, one that did not had a harmless edit. */
static bool moved_with_others(const WorkDiff *diff, const Pair *pair)
{
    return diff->changes_matter && pair->change == CHANGE_KNOWN && pair->match < MATCH_COUNT &&
           (diff->speed.fault_direction == 0 ||
            faults_differ(item_value(pair->a, METRIC_OF(minor_faults)),
                          item_value(pair->b, METRIC_OF(minor_faults))));
}

bool work_changed(const WorkDiff *diff, const Pair *pair)
{
    return pair_strays(&diff->speed, pair) || moved_with_others(diff, pair);
}

/* The most wall time that its CPU time can have cost. */
static double wall_cost_s(const WorkItem *item)
{
    return fmin(item_cpu_s(item), item_weighted_s(item));
}

static void sum_work(WorkDiff *diff)
{
    double a_s = TINY_TIME_S, b_s = TINY_TIME_S, work_s = TINY_TIME_S;
    double control_a_s = 0, control_b_s = 0;
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        a_s += item_cpu_s(pair->a);
        b_s += item_cpu_s(pair->b);
        work_s += pair_work_s(diff, pair);
        control_a_s += pair->change == CHANGE_NONE ? item_cpu_s(pair->a) : 0;
        control_b_s += pair->change == CHANGE_NONE ? item_cpu_s(pair->b) : 0;
        bool changed = work_changed(diff, pair);
        diff->changed_count += changed;
        if (changed || !pair_is_same_task(pair))
            diff->changed_wall_s += wall_cost_s(pair->b) - wall_cost_s(pair->a);
    }
    diff->work_ratio = work_s / a_s;
    diff->changed_share = 1 - fmin(control_a_s / a_s, control_b_s / b_s);
    diff->cpu_time_ratio = diff->speed.source != SPEED_UNKNOWN ? b_s / work_s : NAN;
}

static void sum_stages(WorkDiff *diff)
{
    WorkItems stages = diff->b->work.stages;
    double slowdown = isnan(diff->cpu_time_ratio) ? 1 : diff->cpu_time_ratio;
    diff->stage_work_s = g_new(double, stages.count + 1);
    /* What is left of these is the CPU time that no invocation accounts for. */
    for (size_t i = 0; i < stages.count; i++)
        diff->stage_work_s[i] = item_cpu_s(&stages.items[i]) / slowdown;
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        if (pair->b != nullptr)
            diff->stage_work_s[pair->b->stage] +=
                pair_work_s(diff, pair) - item_cpu_s(pair->b) / slowdown;
    }
}

WorkDiff work_diff_between(const RunSet *a, const RunSet *b)
{
    WorkDiff diff = {.a = a, .b = b, .pairs = pairs_find(a->work.invocations, b->work.invocations)};
    diff.related = pairs_are_related(diff.pairs);
    diff.edited = changes_find(&a->work, &b->work, diff.pairs);
    diff.speed = speed_ratio_find(a, b, diff.pairs, diff.related);
    diff.unknown_excess = find_unknown_excess(&diff);
    Group changed = sum_group(&diff, CHANGE_KNOWN);
    diff.changes_matter =
        is_beyond_chance(&diff.speed, changed.a_s, changed.b_s - changed.a_s, changed.count);
    diff.work_error =
        chance_share(&diff.speed, changed.count) * fmin(changed.a_s / a->mean_cpu_s, 1);
    sum_work(&diff);
    sum_stages(&diff);
    return diff;
}

void work_diff_clear(WorkDiff *diff)
{
    g_clear_pointer(&diff->pairs, g_array_unref);
    g_clear_pointer(&diff->edited, g_free);
    g_clear_pointer(&diff->stage_work_s, g_free);
}

double cpu_time_ratio(const Profile *a, const RunSet *b)
{
    g_autoptr(RunSet) set = run_set_new("A");
    run_set_start(set, a);
    g_auto(WorkDiff) diff = work_diff_between(set, b);
    return isnan(diff.cpu_time_ratio) ? 0 : diff.cpu_time_ratio;
}

/* Adds further runs to a set. The first run says what the work is, and the others make its times
 * steadier. Each mean stays one over all the runs, and so belongs to their mean speed. */
#include "report/analysis/compare/work_diff.h"

/* A run whose work is within this share of the set's is a repeat, whatever was edited. */
constexpr double SAME_WORK_SHARE = 0.03;

static WorkItem on_scale_of_set(const WorkDiff *diff, const WorkItem *of_run)
{
    WorkItem item = *of_run;
    item.speed *= (float)diff->speed.scale;
    return item;
}

/* `mean` is over `earlier_runs`. */
static void average_item(WorkItem *mean, guint earlier_runs, WorkItem run)
{
    if (!isnan(run.speed))
        mean->speed =
            mean_speed(mean->speed, item_cpu_s(mean) * earlier_runs, run.speed, item_cpu_s(&run));
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++)
        mean->values[metric] +=
            (run.values[metric] - mean->values[metric]) / (float)(earlier_runs + 1);
}

/* What the set's item would have taken in a run that did other work in its place. */
static WorkItem stand_in(const WorkDiff *diff, const Pair *pair)
{
    WorkItem item = *pair->a;
    float slowdown = (float)pair_slowdown(&diff->speed, pair);
    item.values[METRIC_OF(cpu_ns)] *= slowdown;
    item.speed /= slowdown;
    return item;
}

static void average_work(RunSet *set, const WorkDiff *diff)
{
    Work *work = &set->work;
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        if (pair->a == nullptr)
            continue;
        bool is_other =
            !pair_is_same_task(pair) || (pair->change == CHANGE_KNOWN && work_changed(diff, pair));
        WorkItem run = is_other ? stand_in(diff, pair) : on_scale_of_set(diff, pair->b);
        average_item(&work->invocations.items[pair->a - work->invocations.items], set->runs->len,
                     run);
    }
    g_autoptr(GArray) stages = pairs_find(work->stages, diff->b->work.stages);
    for (guint i = 0; i < stages->len; i++) {
        const Pair *pair = &g_array_index(stages, Pair, i);
        if (pair->match < MATCH_COUNT)
            average_item(&work->stages.items[pair->a - work->stages.items], set->runs->len,
                         on_scale_of_set(diff, pair->b));
    }
}

static void average_speed(RunSet *set, const RunSet *run, double scale)
{
    guint earlier = set->runs->len;
    if (isnan(run->core_speed))
        return;
    double earlier_s = set->mean_cpu_s * earlier;
    set->core_speed = mean_speed(set->core_speed, earlier_s, run->core_speed, run->mean_cpu_s);
    set->close_speed =
        mean_speed(set->close_speed, earlier_s, run->close_speed * scale, run->mean_cpu_s);
    set->core_speed_error =
        hypot(set->core_speed_error * earlier, run->core_speed_error) / (earlier + 1);
}

static void add_later_run(RunSet *set, RunSet *run, const WorkDiff *diff)
{
    set->flawed_runs[FLAW_UNLIKE_FIRST] += !diff->related || run->slots != set->slots ||
                                           host_cpus(&run->host) != host_cpus(&set->host);
    average_speed(set, run, diff->speed.scale);
    /* A build that stopped early cannot say what the work is. */
    if (run_set_unfinished_runs(set) == set->runs->len && run_set_unfinished_runs(run) == 0) {
        Work partial = set->work;
        set->work = run->work;
        run->work = partial;
        set->close_speed /= diff->speed.scale;
        set->speed_conditions = run->speed_conditions;
    } else {
        average_work(set, diff);
    }
    run_set_take_times(set, run);
}

static bool is_repeat(const WorkDiff *diff)
{
    return diff->related && run_set_unfinished_runs(diff->b) == 0 &&
           fabs(diff->work_ratio - 1) <= fmax(diff->work_error, SAME_WORK_SHARE);
}

static bool add_run(RunSet *set, const Profile *profile, bool only_repeats)
{
    if (set->runs->len == 0) {
        run_set_start(set, profile);
        return true;
    }
    g_autoptr(RunSet) run = run_set_new(set->name);
    run_set_start(run, profile);
    g_auto(WorkDiff) diff = work_diff_between(set, run);
    if (only_repeats && !is_repeat(&diff))
        return false;
    add_later_run(set, run, &diff);
    return true;
}

void run_set_add(RunSet *set, const Profile *profile)
{
    add_run(set, profile, false);
}

bool run_set_add_if_repeat(RunSet *set, const Profile *profile)
{
    return add_run(set, profile, true);
}

/* A run's wall time is the time that it stalled or slept, plus the time that it was active:
 *
 *     active time = work x CPU time per unit of work / busy cores x slowdown by other programs.
 *
 * Each cause is first measured on its own. Stalls and sleep are subtracted. A factor of the product
 * is worth its logarithm times the logarithmic mean of the two active times, which is exact, and
 * the same whichever build is A.
 *
 * That leaves a remainder: cores that idled for longer in one run. The causes that can idle a core
 * share it in proportion to their evidence. What none of them can take is a difference in the
 * order of the jobs. */
#include "report/analysis/compare/parts.h"

#include <math.h>

#include "base/weighted_median.h"

/* Paging may add this much CPU time for each second that the build is bound by memory. */
constexpr double PAGING_CPU_RATIO = 3;

/* The one of two amounts that is nearer to 0, or 0 if their signs differ. */
static double nearer_zero(double a, double b)
{
    return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b;
}

/* The seconds that a factor on the active time is worth. */
static double worth_s(const WorkDiff *diff, double factor)
{
    double a_s = diff->a->median->active_s, b_s = diff->b->median->active_s;
    double logarithmic_mean_s = fabs(log(b_s / a_s)) > 1e-9 ? (b_s - a_s) / log(b_s / a_s) : a_s;
    return logarithmic_mean_s * log(factor);
}

/* How many times longer the run would have been running on `fewer` cores than on `cpus`. */
static double slowdown_on(const RunTimes *run, double cpus, double fewer)
{
    double before_s = TINY_TIME_S, after_s = TINY_TIME_S;
    for (guint i = 0; i < run->slices->len; i++) {
        const RunningSlice *slice = &g_array_index(run->slices, RunningSlice, i);
        before_s += fmax(slice->cpu_s / cpus, slice->running_s);
        after_s += fmax(slice->cpu_s / fewer, slice->running_s);
    }
    return after_s / before_s;
}

/* What it cost B that A could keep `a_cpus` busy, and B `b_cpus`. The wider run gains only as far
 * as it really used more cores than the other had. */
static double width_cost_s(const WorkDiff *diff, double a_cpus, double b_cpus)
{
    return a_cpus > b_cpus ? worth_s(diff, slowdown_on(diff->a->median, a_cpus, b_cpus))
                           : -worth_s(diff, slowdown_on(diff->b->median, b_cpus, a_cpus));
}

/* B's work over A's. */
static double work_ratio(const WorkDiff *diff)
{
    double speed = isnan(diff->cpu_time_ratio) ? 1 : diff->cpu_time_ratio;
    double ratio = diff->b->mean_cpu_s / diff->a->mean_cpu_s / speed;
    if (diff->changed_count > 0 || !diff->related)
        return ratio;
    /* CPU time that no process accounts for is no sign of other work. */
    double seen = 1 - fmax(diff->a->unattributed_share, diff->b->unattributed_share);
    return ratio / CLAMP(ratio, seen, 1 / seen);
}

/* The ratio by which most of the work changed. */
static double common_work_ratio(const WorkDiff *diff)
{
    g_autoptr(GArray) logs = weighted_values_new();
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        double before_s = item_cpu_s(pair->a), after_s = pair_work_s(diff, pair);
        weighted_values_add(logs, log(after_s / before_s), before_s + after_s);
    }
    return exp(weighted_median(logs));
}

static void measure_causes(const WorkDiff *diff, double parts_s[CAUSE_COUNT])
{
    const RunTimes *a = diff->a->median, *b = diff->b->median;
    double a_cpus = host_cpus(&diff->a->host), b_cpus = host_cpus(&diff->b->host);
    double cpus = fmin(a_cpus, b_cpus);
    parts_s[CAUSE_CPUS] = width_cost_s(diff, a_cpus, b_cpus);
    parts_s[CAUSE_JOBS] =
        width_cost_s(diff, fmin(diff->a->slots, cpus), fmin(diff->b->slots, cpus));
    parts_s[CAUSE_CONTENTION] =
        worth_s(diff, (b->active_s / b->running_s) / (a->active_s / a->running_s));
    parts_s[CAUSE_WORK] = worth_s(diff, work_ratio(diff));

    /* Pages are reclaimed and faulted in again on the build's own CPU time. */
    double slower_s = worth_s(diff, b->cpu_s / a->cpu_s) - parts_s[CAUSE_WORK];
    double paging_s =
        nearer_zero(slower_s, PAGING_CPU_RATIO * (b->memory_bound_s - a->memory_bound_s));
    parts_s[CAUSE_CPU_SPEED] = slower_s - paging_s;
    parts_s[CAUSE_MEMORY] = b->lost_s[CAUSE_MEMORY] - a->lost_s[CAUSE_MEMORY] + paging_s;
    parts_s[CAUSE_DISK] = b->lost_s[CAUSE_DISK] - a->lost_s[CAUSE_DISK];
    /* The same sleep costs more where fewer jobs overlap with it, but that is not its doing. */
    parts_s[CAUSE_WAITING] =
        nearer_zero(b->lost_s[CAUSE_WAITING] - a->lost_s[CAUSE_WAITING], b->asleep_s - a->asleep_s);
}

/* How far a part may move in the direction of `sign`, if it may be anything from 0 to `most_s`. */
static double room_s(double part_s, double most_s, double sign)
{
    return sign > 0 ? fdim(fmax(most_s, 0), part_s) : -fdim(part_s, fmin(most_s, 0));
}

/* A file that grew may now run alone at the end, or may only fill an idle core. What all the files
 * grew by fills none, since it stretches the whole schedule. */
static double work_room_s(const WorkDiff *diff, double part_s, double sign)
{
    double free_s = room_s(part_s, diff->changed_wall_s, sign);
    if (free_s * part_s >= 0 || !diff->changes_matter)
        return free_s;
    double common_s = nearer_zero(worth_s(diff, common_work_ratio(diff)), part_s);
    return common_s != 0 ? nearer_zero(free_s, common_s - part_s) : free_s;
}

void split_difference(const WorkDiff *diff, double parts_s[CAUSE_COUNT])
{
    const RunTimes *a = diff->a->median, *b = diff->b->median;
    measure_causes(diff, parts_s);
    double remainder_s = b->wall_s - a->wall_s;
    for (Cause cause = 0; cause < CAUSE_NOISE; cause++)
        remainder_s -= parts_s[cause];

    double queued_s = worth_s(diff, (1 + b->queued_s / b->cpu_s) / (1 + a->queued_s / a->cpu_s));
    double stalled_s = parts_s[CAUSE_MEMORY] + parts_s[CAUSE_DISK];
    double asleep_s = nearer_zero(b->weighted_asleep_s - a->weighted_asleep_s - stalled_s,
                                  b->asleep_s - a->asleep_s);
    double work_s = work_room_s(diff, parts_s[CAUSE_WORK], remainder_s);
    /* Jobs that queue, with no neighbour to blame, had fewer cores than the whole build. */
    double cpus_s = room_s(parts_s[CAUSE_CPUS], queued_s - parts_s[CAUSE_CONTENTION], remainder_s);
    /* A job that sleeps in its slot idles a core, though the build has not stalled. */
    double waiting_s = room_s(parts_s[CAUSE_WAITING], asleep_s, remainder_s);

    double all_room_s = work_s + cpus_s + waiting_s;
    double filled = fabs(all_room_s) > fabs(remainder_s) ? remainder_s / all_room_s : 1;
    parts_s[CAUSE_WORK] += filled * work_s;
    parts_s[CAUSE_CPUS] += filled * cpus_s;
    parts_s[CAUSE_WAITING] += filled * waiting_s;
    parts_s[CAUSE_JOBS] += remainder_s - filled * all_room_s;
}

/* A run's wall time is the time that it stalled or slept, plus the time that it was active:
 *
 *     active time = work x CPU time per unit of work / busy cores x slowdown by other programs.
 *
 * Each cause is first measured on its own. Stalls and sleep are subtracted. A factor of the product
 * is worth its logarithm times the logarithmic mean of the two active times, which is exact, and
 * the same whichever build is A.
 *
 * That leaves a remainder: cores that idled for longer in one run. Each cause has a range that its
 * evidence allows, and they share the remainder in proportion to the room that they have left.
 * What none of them can take is a difference in the order of the jobs. */
#include "report/analysis/compare/split.h"

#include <math.h>

/* A stall also idles the jobs that depend on it, so it may cost this many times what was seen. */
constexpr double STALL_COST_RATIO = 3;
/* Paging may add this much CPU time for each second that the build is bound by memory. */
constexpr double PAGING_CPU_RATIO = 3;

/* The one of two amounts that is nearer to 0, or 0 if their signs differ. */
static double nearer_zero(double a, double b)
{
    return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b;
}

static double logarithmic_mean(double a, double b)
{
    return fabs(log(b / a)) > 1e-9 ? (b - a) / log(b / a) : a;
}

/* The logarithm of how much longer the run would have been running on `cpus` instead of `had`. */
static double log_slowdown(const RunTimes *run, double had, double cpus)
{
    double had_s = 0, longer_s = 0;
    for (guint i = 0; i < run->slices->len; i++) {
        const RunningSlice *slice = &g_array_index(run->slices, RunningSlice, i);
        had_s += fmax(slice->cpu_s / had, slice->running_s);
        longer_s += fmax(slice->cpu_s / cpus, slice->running_s);
    }
    return log((longer_s + TINY_TIME_S) / (had_s + TINY_TIME_S));
}

/* The logarithm of A's advantage over B, where each could keep so many cores busy. The wider run
 * gains only as far as it really used more cores than the other had. */
static double log_advantage(const RunTimes *a, double a_cpus, const RunTimes *b, double b_cpus)
{
    return a_cpus > b_cpus ? log_slowdown(a, a_cpus, b_cpus) : -log_slowdown(b, b_cpus, a_cpus);
}

static double mean_cpu_s(const RunSet *set)
{
    double total_s = 0;
    for (guint i = 0; i < set->runs->len; i++)
        total_s += g_array_index(set->runs, RunTimes, i).cpu_s;
    return total_s / set->runs->len;
}

/* The logarithm of B's work over A's. */
static double log_work_ratio(const WorkDiff *diff)
{
    double speed = isnan(diff->cpu_time_ratio) ? 1 : diff->cpu_time_ratio;
    double work = log(mean_cpu_s(diff->b) / mean_cpu_s(diff->a) / speed);
    if (diff->changed_count > 0 || !diff->related)
        return work;
    /* CPU time that no process accounts for is no sign of other work. */
    double unseen = -log1p(-fmax(diff->a->unattributed_share, diff->b->unattributed_share));
    return work - CLAMP(work, -unseen, unseen);
}

/* The most wall time that a change in sleep can have cost. The same sleep costs more where fewer
 * jobs overlap with it, but that is the doing of the slots. */
static double extra_sleep_s(const WorkDiff *diff, const RunTimes *a, const RunTimes *b)
{
    double extra_s = b->asleep_s - a->asleep_s;
    if (diff->a->slots == diff->b->slots)
        return extra_s;
    return nearer_zero(extra_s,
                       logarithmic_mean(a->wall_s, b->wall_s) * log(b->asleep_s / a->asleep_s));
}

static void measure_causes(const WorkDiff *diff, const RunTimes *a, const RunTimes *b,
                           double parts_s[CAUSE_COUNT])
{
    double scale_s = logarithmic_mean(a->active_s, b->active_s);
    double a_cpus = host_cpus(&diff->a->host), b_cpus = host_cpus(&diff->b->host);
    double cpus = fmin(a_cpus, b_cpus);
    parts_s[CAUSE_CPUS] = scale_s * log_advantage(a, a_cpus, b, b_cpus);
    parts_s[CAUSE_JOBS] =
        scale_s * log_advantage(a, fmin(diff->a->slots, cpus), b, fmin(diff->b->slots, cpus));
    parts_s[CAUSE_CONTENTION] =
        scale_s * log((b->active_s / b->running_s) / (a->active_s / a->running_s));
    parts_s[CAUSE_WORK] = scale_s * log_work_ratio(diff);

    /* Pages are reclaimed and faulted in again on the build's own CPU time. */
    double slower_s = scale_s * log(b->cpu_s / a->cpu_s) - parts_s[CAUSE_WORK];
    double paging_s =
        nearer_zero(slower_s, PAGING_CPU_RATIO * (b->memory_bound_s - a->memory_bound_s));
    parts_s[CAUSE_CPU_SPEED] = slower_s - paging_s;
    parts_s[CAUSE_MEMORY] = b->lost_s[CAUSE_MEMORY] - a->lost_s[CAUSE_MEMORY] + paging_s;
    parts_s[CAUSE_DISK] = b->lost_s[CAUSE_DISK] - a->lost_s[CAUSE_DISK];
    parts_s[CAUSE_WAITING] =
        nearer_zero(b->lost_s[CAUSE_WAITING] - a->lost_s[CAUSE_WAITING], extra_sleep_s(diff, a, b));
}

static void share_remainder(const WorkDiff *diff, const RunTimes *a, const RunTimes *b,
                            double parts_s[CAUSE_COUNT])
{
    double remainder_s = b->wall_s - a->wall_s;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        remainder_s -= parts_s[cause];

    double asleep_s = b->weighted_asleep_s - a->weighted_asleep_s;
    double queued_s = logarithmic_mean(a->active_s, b->active_s) *
                      (log1p(b->queued_s / b->cpu_s) - log1p(a->queued_s / a->cpu_s));
    /* A cause may be worth anything from 0 to this. */
    const double most_s[CAUSE_COUNT] = {
        /* A file that grew may now run alone at the end, or may only fill an idle core. */
        [CAUSE_WORK] = diff->changed_wall_s,
        /* Jobs that queue, with no neighbour to blame, had fewer cores than the whole build. */
        [CAUSE_CPUS] = queued_s - parts_s[CAUSE_CONTENTION],
        [CAUSE_MEMORY] = STALL_COST_RATIO * parts_s[CAUSE_MEMORY],
        [CAUSE_DISK] = STALL_COST_RATIO * parts_s[CAUSE_DISK],
        [CAUSE_CONTENTION] = STALL_COST_RATIO * parts_s[CAUSE_CONTENTION],
        /* A job that sleeps in its slot idles a core, though the build has not stalled. */
        [CAUSE_WAITING] = nearer_zero(asleep_s - parts_s[CAUSE_MEMORY] - parts_s[CAUSE_DISK],
                                      extra_sleep_s(diff, a, b)),
    };
    double sign = copysign(1, remainder_s), room_s[CAUSE_COUNT] = {}, all_room_s = 0;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (cause != CAUSE_CPU_SPEED && cause != CAUSE_JOBS)
            room_s[cause] = fmax(fmax(sign * most_s[cause], 0) - sign * parts_s[cause], 0);
        all_room_s += room_s[cause];
    }
    room_s[CAUSE_JOBS] = fmax(fabs(remainder_s) - all_room_s, TINY_TIME_S);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        parts_s[cause] += remainder_s * room_s[cause] / (all_room_s + room_s[CAUSE_JOBS]);
}

void split_difference(const WorkDiff *diff, double parts_s[CAUSE_COUNT])
{
    measure_causes(diff, diff->a->median, diff->b->median, parts_s);
    share_remainder(diff, diff->a->median, diff->b->median, parts_s);
}

#include "report/analysis/compare/run_times.h"

#include <math.h>

#include "base/clock.h"

static void add_slice(RunTimes *run, const Slice *slice, double cpus)
{
    double running_s = seconds_from_ns(slice->end_ns - slice->start_ns);
    double cpu_s = seconds_from_ns(slice->cpu_ns);
    const double lost_s[CAUSE_COUNT] = {
        [CAUSE_MEMORY] = seconds_from_ns(slice->lost.memory_ns),
        [CAUSE_DISK] = seconds_from_ns(slice->lost.disk_ns),
        [CAUSE_CONTENTION] = seconds_from_ns(slice->lost.neighbours_ns + slice->lost.steal_ns),
        [CAUSE_WAITING] = running_s * slice->verdict.shares[BOUND_WAITING],
    };
    /* Losses can overlap, as when reclaim queues for a core. Together they must leave the time
     * that the CPU work needed. */
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        double counted_s = fmin(lost_s[cause], fmax(running_s - cpu_s / cpus, 0));
        run->lost_s[cause] += counted_s;
        running_s -= counted_s;
    }
    g_array_append_vals(run->slices, &(RunningSlice){(float)running_s, (float)cpu_s}, 1);
}

static void add_sleep(RunTimes *run, const Invocation *invocation)
{
    /* A driver's sleep counts only while nothing else runs, which is its weighted time. */
    int64_t life_ns = invocation->kind == KIND_DRIVER ? invocation->weighted_ns
                                                      : invocation->end_ns - invocation->start_ns;
    int64_t awake_ns = MAX(invocation->usage.cpu_ns, 0) + MAX(invocation->usage.cpu_wait_ns, 0);
    if (awake_ns >= life_ns)
        return;
    double asleep_s = seconds_from_ns(life_ns - awake_ns);
    run->asleep_s += asleep_s;
    run->weighted_asleep_s += asleep_s * (double)invocation->weighted_ns / (double)life_ns;
}

RunTimes run_times_of(const Profile *profile)
{
    const Usage *total = &profile->stages->total;
    const Timeline *timeline = &profile->verdicts->timeline;
    RunTimes run = {
        .wall_s = fmax(seconds_from_ns(profile->recording->run.wall_ns), TINY_TIME_S),
        .slices = g_array_new(false, false, sizeof(RunningSlice)),
        .cpu_s = fmax(seconds_from_ns(total->cpu_ns), TINY_TIME_S),
        .queued_s = seconds_from_ns(MAX(total->cpu_wait_ns, 0)),
    };
    for (size_t i = 0; i < profile->invocations->count; i++)
        add_sleep(&run, &profile->invocations->items[i]);
    for (size_t i = 0; i < timeline->count; i++)
        add_slice(&run, &timeline->slices[i], host_cpus(&profile->recording->host));

    double idle_s = run.lost_s[CAUSE_MEMORY] + run.lost_s[CAUSE_DISK] + run.lost_s[CAUSE_WAITING];
    run.active_s = fmax(run.wall_s - idle_s, TINY_TIME_S);
    run.running_s = fmax(run.active_s - run.lost_s[CAUSE_CONTENTION], TINY_TIME_S);
    run.memory_bound_s = run.wall_s * profile->verdicts->whole.shares[BOUND_MEMORY];
    return run;
}

void run_times_clear(RunTimes *run)
{
    g_array_unref(run->slices);
}

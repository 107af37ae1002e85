#include "scheduling/job.h"

#include <glib.h>

#include "base/clock.h"

/* Of a job that sleeps. Each is far longer than a working program pauses for. */
static const int64_t STALL_AFTER_NS[] = {
    [STALL_LOSES_CORE] = 200 * NS_PER_MS,
    [STALL_LOSES_GROWTH] = 2 * NS_PER_S,
    [STALL_LOSES_ALL] = 20 * NS_PER_S,
};
/* A busy job seldom waits for another, so it stalls this many times more slowly. */
constexpr int BUSY_PATIENCE = 30;
/* One that waits for a peer is likely to, and stalls this many times sooner. */
constexpr int PEER_IMPATIENCE = 10;
constexpr double BUSY_CORES = 0.5;
/* The share of a core is a mean over about this long, which is a few of the kernel's turns. */
constexpr int64_t CORES_MEAN_NS = 30 * NS_PER_MS;
/* The same job takes this much longer on a busy machine. */
constexpr double LATE_FACTOR = 1.5;
/* A job's earlier length includes any wait for a held job, which must not grow with each build. */
constexpr int64_t LONGEST_SLEEP_BEFORE_GROWTH_NS = 15 * NS_PER_S;

void job_set_state(GovernedJob *job, JobState state, int64_t now_ns)
{
    if (job->state == JOB_HELD && state == JOB_RUNNING) {
        job->admitted_ns = now_ns;
        job->cores = job->expected.cores;
    }
    job->state = state;
}

static bool is_on_schedule(const GovernedJob *job, bool is_busy)
{
    bool has_grown = job->peak_bytes >= job->expected.peak_bytes / 2;
    return (double)job->ran_ns < LATE_FACTOR * (double)job->expected.length_ns &&
           (is_busy || has_grown || job->ran_ns < LONGEST_SLEEP_BEFORE_GROWTH_NS);
}

void job_observe(GovernedJob *job, Observation seen, int64_t now_ns)
{
    bool has_new_peak = seen.bytes > job->peak_bytes;
    job->is_growing = seen.bytes > job->bytes;
    job->bytes = seen.bytes;
    job->peak_bytes = MAX(job->peak_bytes, seen.bytes);
    if (job->state != JOB_RUNNING)
        return;
    job->ran_ns += seen.elapsed_ns;
    job->cores = (job->cores * (double)CORES_MEAN_NS + (double)seen.runnable_ns) /
                 (double)(CORES_MEAN_NS + seen.elapsed_ns);
    bool is_busy = job->cores >= BUSY_CORES || seen.waits_for_disk;
    if (seen.waits_for_peer && !is_busy && !has_new_peak)
        job->stalled_ns += seen.elapsed_ns * PEER_IMPATIENCE;
    else if (has_new_peak || is_on_schedule(job, is_busy))
        job->stalled_ns = 0;
    else if (is_busy || (seen.sleeps_long && job_stall(job) >= STALL_LOSES_GROWTH))
        job->stalled_ns += seen.elapsed_ns / BUSY_PATIENCE;
    else
        job->stalled_ns += seen.elapsed_ns;
    /* Others may be given its room, so it comes after them if it wakes. */
    if (job_stall(job) >= STALL_LOSES_GROWTH)
        job->admitted_ns = now_ns + STALL_AFTER_NS[STALL_LOSES_GROWTH];
}

Stall job_stall(const GovernedJob *job)
{
    Stall stall = STALL_LOSES_ALL;
    while (stall > STALL_NONE && job->stalled_ns < STALL_AFTER_NS[stall])
        stall--;
    return stall;
}

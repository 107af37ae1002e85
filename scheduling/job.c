#include "scheduling/job.h"

#include <glib.h>
#include <string.h>

#include "base/clock.h"
#include "base/share.h"

constexpr int32_t NEVER = INT32_MAX;
/* After so many milliseconds of each lull, a job loses its core, its growth, the margin and all.
 * A busy job seldom waits for another. The first three losses risk little, so they come soon. The
 * last can get a job killed, so it comes only when the build would otherwise be stuck. */
static const int32_t STALL_AFTER_MS[LULL_COUNT][STALL_LOSES_ALL] = {
    [LULL_AT_PEAK] = {200, 3'000, 3'000, NEVER}, [LULL_BEFORE_GROWTH] = {200, 500, 3'000, NEVER},
    [LULL_ASLEEP] = {200, 500, 3'000, 300'000},  [LULL_BUSY] = {6'000, 60'000, 600'000, 3'600'000},
    [LULL_FOR_PEER] = {20, 200, 2'000, 2'000},
};
constexpr double BUSY_CORES = 0.5;
/* The share of a core is a mean over about this long, which is a few of the kernel's turns. */
constexpr int64_t CORES_MEAN_NS = 30 * NS_PER_MS;
/* A job with this share of its expected peak has little left to grow. */
constexpr double GROWN_SHARE = 0.9;

int64_t expected_bytes_after(const Expectation *expected, int64_t ran_ns)
{
    double to_come = ran_ns < expected->ramp_ns ? 1 - share_of(ran_ns, expected->ramp_ns) : 0;
    return expected->peak_bytes - (int64_t)(to_come * (double)expected->growth_bytes);
}

void job_set_state(GovernedJob *job, JobState state, int64_t now_ns)
{
    if (job->state == JOB_HELD && state == JOB_RUNNING) {
        job->admitted_ns = now_ns;
        job->cores = job->expected.cores;
    }
    job->state = state;
}

bool job_has_grown(const GovernedJob *job)
{
    return (double)job->peak_bytes >= GROWN_SHARE * (double)job->expected.peak_bytes;
}

/* LULL_COUNT for a job that is at work as expected. Room is lent later by one that cannot be
 * paused, since nothing could stop it from growing into that. */
static Lull lull_of(const GovernedJob *job, const Observation *seen)
{
    bool is_busy = job->cores >= BUSY_CORES || seen->waits_for_disk;
    if (seen->waits_for_peer && !is_busy)
        return LULL_FOR_PEER;
    if ((double)job->ran_ns >= LATE_FACTOR * (double)job->expected.length_ns)
        return is_busy ? LULL_BUSY : LULL_ASLEEP;
    if (is_busy)
        return LULL_COUNT;
    return job_has_grown(job) || !job->may_pause ? LULL_AT_PEAK : LULL_BEFORE_GROWTH;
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
    Lull lull = has_new_peak ? LULL_COUNT : lull_of(job, &seen);
    if (lull == LULL_COUNT)
        memset(job->lull_ns, 0, sizeof job->lull_ns);
    else
        job->lull_ns[lull] += seen.elapsed_ns;
    /* Others may be given its room, so it comes after them if it wakes. */
    if (job_stall(job) >= STALL_LOSES_GROWTH)
        job->admitted_ns = now_ns + 1;
}

Stall job_stall(const GovernedJob *job)
{
    Stall stall = STALL_NONE;
    for (Lull lull = 0; lull < LULL_COUNT; lull++) {
        while (stall < STALL_LOSES_ALL &&
               job->lull_ns[lull] >= STALL_AFTER_MS[lull][stall] * NS_PER_MS)
            stall++;
    }
    return stall;
}

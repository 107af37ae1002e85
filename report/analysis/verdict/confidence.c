#include "report/analysis/verdict/confidence.h"

/* A share that is large enough to change the verdict if it was misjudged. */
constexpr double DECISIVE_SHARE = 0.2;
/* Two gains are too close to call from 45 to 55. */
constexpr double CLOSE_GAIN_RATIO = 0.8;
/* A build that fails with less work done than this shows only how it starts. One that took long
 * over so little was held back by something, which is worth knowing. */
constexpr int64_t EARLY_FAILURE_CPU_NS = NS_PER_S;
constexpr int64_t EARLY_FAILURE_WALL_NS = 10 * NS_PER_S;

static bool is_close_call(const Verdict *verdict)
{
    const double *gains = verdict->gains;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        if (bound != verdict->bound && gains[bound] > gains[verdict->bound] * CLOSE_GAIN_RATIO)
            return true;
    }
    return false;
}

static bool failed_early(const Invocations *invocations)
{
    if (invocations->recording->run.wall_ns >= EARLY_FAILURE_WALL_NS)
        return false;
    int64_t cpu_ns = 0;
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        if (each->wait_status <= 0 || !builds_a_file(each->kind))
            cpu_ns += MAX(each->usage.cpu_ns, 0);
    }
    return cpu_ns < EARLY_FAILURE_CPU_NS;
}

bool was_slowed_by_tracer(const Recording *recording)
{
    const Run *run = &recording->run;
    return run->shed > SHED_NOTHING &&
           (double)run->stopped_ns > DECISIVE_SHARE * (double)run->reaped_cpu_ns;
}

Doubt doubt_find(const Invocations *invocations, const Verdict *whole, double paging_share,
                 OomOutcome oom, bool suspects_daemon)
{
    const Recording *recording = invocations->recording;
    const Host *host = &recording->host;
    if (suspects_daemon)
        return DOUBT_DAEMON;
    if (oom >= OOM_AT_LIMIT)
        return oom == OOM_AT_LIMIT ? DOUBT_KILL_UNSEEN : DOUBT_NONE;
    if (was_slowed_by_tracer(recording))
        return DOUBT_TRACER;
    if (is_too_short_to_judge(recording))
        return DOUBT_TOO_SHORT;
    bool has_failed = oom == OOM_NONE && recording_has_failed(recording);
    if (has_failed && failed_early(invocations))
        return DOUBT_FAILED_EARLY;
    if (recording->sample_count == 0)
        return DOUBT_NO_SAMPLES;
    if (!recording_is_complete(recording) && !recording->running)
        return DOUBT_CUT_SHORT;
    if (has_failed)
        return DOUBT_FAILED;
    /* What a kill cost is no stall. */
    double paging = oom == OOM_NONE ? paging_share : 0;
    if (paging > DECISIVE_SHARE && !is_counted_for_build(host->paging_scope) &&
        host->memory_bytes == host->total_memory_bytes)
        return DOUBT_SHARED_PAGING;
    if (paging + whole->shares[BOUND_DISK] + whole->shares[BOUND_WAITING] > DECISIVE_SHARE &&
        !is_counted_for_build(host->pressure_scope))
        return DOUBT_NO_PRESSURE;
    return is_close_call(whole) ? DOUBT_CLOSE_CALL : DOUBT_NONE;
}

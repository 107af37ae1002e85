/* Why cores were left idle while the build ran. */
#include "report/analysis/verdict/evidence.h"

#include "base/share.h"

/* For how much of a job's life its pool must be full to be the limit. Slots are free for a moment
 * between jobs. But with a slot for each core, cores idle just when the pool is not full, unless
 * the jobs themselves wait. */
constexpr double FULL_SMALL_POOL_SHARE = 0.5;
constexpr double FULL_LARGE_POOL_SHARE = 0.9;

const Pool *limiting_pool(const Invocations *invocations, const Graph *graph, size_t invocation)
{
    const Job *job = &graph->jobs[graph->job_of_invocation[invocation]];
    /* A configure script is one job that runs one probe at a time, whatever the -j. */
    if (job->pool == NONE || invocations->items[invocation].configures)
        return nullptr;
    const Pool *pool = &graph->pools[job->pool];
    bool is_small = pool->slots + 1 <= host_cpus(&invocations->recording->host);
    bool was_full = share_of(job->full_ns, job->end_ns - job->start_ns) >
                    (is_small ? FULL_SMALL_POOL_SHARE : FULL_LARGE_POOL_SHARE);
    return was_full && pool->job_count > pool->slots ? pool : nullptr;
}

SerialTime serial_time_explain(const Invocations *invocations, const Graph *graph,
                               const IdleTime *idle)
{
    SerialTime serial = {.of_pool = g_new0(IdleTime, graph->pool_count)};
    int64_t caused_ns[SERIAL_CAUSE_COUNT] = {}, worst_ns = 0;
    for (size_t i = 0; i < invocations->count; i++) {
        const Pool *pool = limiting_pool(invocations, graph, i);
        if (pool == nullptr) {
            bool configures = invocations->items[i].configures;
            caused_ns[configures ? SERIAL_CONFIGURE : SERIAL_DEPENDENCIES] += idle[i].serial_ns;
            continue;
        }
        IdleTime *total = &serial.of_pool[pool - graph->pools];
        int64_t slept_in_turn_ns = pool->lost_jobserver ? idle[i].waiting_ns : 0;
        total->serial_ns += idle[i].serial_ns + slept_in_turn_ns;
        total->waiting_ns += idle[i].waiting_ns - slept_in_turn_ns;
        caused_ns[SERIAL_SLOTS] += idle[i].serial_ns + slept_in_turn_ns;
        if (total->serial_ns > worst_ns) {
            worst_ns = total->serial_ns;
            serial.pool = pool;
        }
    }
    for (SerialCause cause = 0; cause < SERIAL_CAUSE_COUNT; cause++) {
        if (caused_ns[cause] > caused_ns[serial.cause])
            serial.cause = cause;
    }
    return serial;
}

/* Which pools have the build's -j: the one that the user gives, and that a prediction changes. */
#include "report/analysis/graph/steps.h"

/* The -j that a user sets is not a script's, nor that of a make whose jobserver was lost. */
static bool has_own_slots(const Pool *pool)
{
    return pool->source != SLOTS_SCRIPT && !pool->lost_jobserver;
}

/* It runs several builders that have slots of their own, and so decides how many of them run. */
static bool runs_builders(const Pool *pool)
{
    return pool->nested_count > 1 && has_own_slots(pool) &&
           (pool->source == SLOTS_GIVEN || pool->source == SLOTS_BY_CORES);
}

/* A new array with each pool's work: its jobs' CPU time plus their wall time, since some only
 * sleep. */
static double *sum_work_ns(const Graph *graph, const Scheduling *scheduling)
{
    double *work_ns = g_new0(double, graph->pool_count + 1);
    for (size_t i = 0; i < graph->invocations->count; i++) {
        int64_t cpu_ns = graph->invocations->items[i].usage.cpu_ns;
        if (scheduling[i].inner_pool != NONE)
            work_ns[scheduling[i].inner_pool] += (double)MAX(cpu_ns, 0);
    }
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        if (job->pool != NONE && job->child_count == 0)
            work_ns[job->pool] += (double)job_wall_ns(job);
    }
    return work_ns;
}

void pools_choose_main(Graph *graph, const Scheduling *scheduling)
{
    Pool *pools = graph->pools;
    g_autofree double *work_ns = sum_work_ns(graph, scheduling);
    for (size_t i = 0; i < graph->pool_count; i++) {
        if (pools[i].outer != NONE && has_own_slots(&pools[i]))
            pools[pools[i].outer].nested_count++;
    }
    graph->main_pool = NONE;
    /* A pool comes after the one around it. */
    for (int32_t i = (int32_t)graph->pool_count; i-- > 0;) {
        int32_t outer = pools[i].outer;
        if (outer != NONE && (!has_own_slots(&pools[i]) || runs_builders(&pools[outer])))
            work_ns[outer] += work_ns[i];
        else if (has_own_slots(&pools[i]) &&
                 (graph->main_pool == NONE || work_ns[i] >= work_ns[graph->main_pool]))
            graph->main_pool = i;
    }
}

bool pool_follows_main(const Graph *graph, const Pool *pool)
{
    if (graph->main_pool == NONE)
        return false;
    const Pool *main = &graph->pools[graph->main_pool];
    return pool->slots == main->slots && pool->source == main->source &&
           (pool->outer == main->outer || (pool->slots > 1 && !runs_builders(main)));
}

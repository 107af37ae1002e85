#include "report/analysis/graph/readiness.h"

/* Of two edges that end together, the surer one explains the wait. */
static void follow_edge(const Graph *graph, Readiness *all, int32_t from, const Edge *edge)
{
    const Job *maker = &graph->jobs[from];
    Readiness *waiter = &all[edge->waiter];
    int64_t time_ns = MIN(edge->event == JOB_WROTE_INTERFACE ? maker->interface_ns : maker->end_ns,
                          graph->jobs[edge->waiter].start_ns);
    if (waiter->ready_ns == UNKNOWN || time_ns < waiter->ready_ns ||
        (time_ns == waiter->ready_ns && waiter->edge && edge->source >= waiter->edge->source))
        return;
    *waiter = (Readiness){time_ns, from, .edge = edge};
}

Readiness *readiness_find(const Graph *graph)
{
    Readiness *all = g_new(Readiness, graph->job_count);
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        bool is_scheduled = job->parent != NONE && can_start_sooner(graph, job);
        all[i] = (Readiness){is_scheduled ? graph->jobs[job->parent].start_ns : UNKNOWN,
                             .awaited = NONE};
    }
    for (int32_t i = 0; i < (int32_t)graph->job_count; i++) {
        for (const Edge *edge = edge_at(graph, graph->jobs[i].first_edge); edge != nullptr;
             edge = edge_at(graph, edge->next)) {
            if (edge->order == ORDER_LOOSE)
                follow_edge(graph, all, i, edge);
        }
    }
    g_autofree int32_t *first_children = g_new0(int32_t, graph->job_count);
    for (int32_t i = 1; i < (int32_t)graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        first_children[job->parent] = first_children[job->parent] ?: i;
        if (all[i].ready_ns == UNKNOWN || job->pool == NONE)
            continue;
        const Job *awaited = all[i].awaited != NONE ? &graph->jobs[all[i].awaited] : nullptr;
        int64_t until_ready_ns = awaited != nullptr
                                     ? awaited->full_before_ns + awaited->full_ns
                                     : graph->jobs[first_children[job->parent]].full_before_ns;
        all[i].slotless_ns =
            CLAMP(job->full_before_ns - until_ready_ns, 0, MAX(job->start_ns - all[i].ready_ns, 0));
    }
    return all;
}

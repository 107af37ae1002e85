#include "report/analysis/graph/critical_path.h"

/* Times run from the start of the job's driver, as if every job had a slot. */
typedef struct {
    int64_t finish_ns;
    int32_t previous; /* the sibling before it on its longest chain */
    int32_t latest;   /* of it and the siblings that ended before, the last to finish */
    int32_t last_child;
    bool critical;
} Link;

static int32_t later(const Link *links, int32_t a, int32_t b)
{
    return b == NONE || (a != NONE && links[a].finish_ns >= links[b].finish_ns) ? a : b;
}

static void measure_chain(const Graph *graph, Link *links, int32_t index)
{
    const Job *job = &graph->jobs[index];
    Link *link = &links[index];
    link->previous = NONE;
    for (const Edge *edge = nullptr; (edge = job_next_edge(graph, job, ORDER_LIKELY, edge));) {
        int32_t awaited =
            edge->event == JOB_AND_EARLIER_ENDED ? links[edge->job].latest : edge->job;
        /* The path is of whole jobs, one after another, but an interface can be used sooner. */
        if (edge->event != JOB_OPENED ||
            graph->jobs[awaited].end_ns < MIN(job->start_ns + 1, job->end_ns))
            link->previous = later(links, link->previous, awaited);
    }

    int64_t length_ns = job->end_ns - job->start_ns;
    if (job->child_count > 0) {
        length_ns = job->end_ns - graph->jobs[link->last_child].end_ns +
                    links[links[link->last_child].latest].finish_ns;
    } else if (job->is_bystander) {
        length_ns = 0;
    }
    link->finish_ns = job->dispatch_ns + length_ns +
                      (link->previous != NONE ? links[link->previous].finish_ns : 0);
    link->latest =
        later(links, index, job->ended_before != NONE ? links[job->ended_before].latest : NONE);
    if (job->parent != NONE)
        links[job->parent].last_child = index;
}

static void mark_chains(const Graph *graph, Link *links)
{
    links[0].critical = true;
    for (size_t i = 0; i < graph->job_count; i++) {
        if (!links[i].critical || graph->jobs[i].child_count == 0)
            continue;
        for (int32_t on = links[links[i].last_child].latest; on != NONE; on = links[on].previous)
            links[on].critical = true;
    }
}

/* Of two that ran side by side, as in a pipeline, the other waited for the busier. */
static bool is_busier(const Invocation *a, const Invocation *b)
{
    return a->weighted_ns + a->usage.cpu_ns > b->weighted_ns + b->usage.cpu_ns;
}

void critical_path_find(Graph *graph)
{
    g_autofree Link *links = g_new0(Link, graph->job_count);
    for (size_t i = 0; i < graph->job_count; i++)
        measure_chain(graph, links, graph->by_end[i]);
    mark_chains(graph, links);

    const Invocations *invocations = graph->invocations;
    GArray *path = graph->critical_path;
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        int32_t job = graph->job_of_invocation[i];
        if (!links[job].critical || invocation->kind == KIND_DRIVER || invocation->is_background ||
            invocation->end_ns > graph->jobs[job].end_ns)
            continue;
        int32_t *last = path->len > 0 ? &g_array_index(path, int32_t, path->len - 1) : nullptr;
        if (last == nullptr || invocations->items[*last].end_ns <= invocation->start_ns)
            g_array_append_val(path, i);
        else if (is_busier(invocation, &invocations->items[*last]))
            *last = i;
    }
}

/* The longest chain of jobs that each needed the one before: what no number of cores shortens. */
#include "report/analysis/graph/steps.h"

/* The longest chain of siblings that ends in one job. Job 0 is in none, so 0 stands for no job. */
typedef struct {
    int64_t finish_ns; /* from the start of their driver, as if every job had a slot */
    int32_t previous;
    int32_t longest_inner; /* where the longest chain of its own jobs ends */
    bool critical;
} Chain;

static int32_t longer(const Chain *chains, int32_t a, int32_t b)
{
    return chains[a].finish_ns >= chains[b].finish_ns ? a : b;
}

static void measure_chain(const Graph *graph, Chain *chains, int32_t index)
{
    const Job *job = &graph->jobs[index];
    Chain *chain = &chains[index];
    int64_t length_ns = job->is_background ? 0 : job_wall_ns(job);
    if (job->child_count > 0)
        length_ns = chains[chain->longest_inner].finish_ns + job->end_ns -
                    job_last_child(graph, job)->end_ns;
    chain->finish_ns = chains[chain->previous].finish_ns + job->dispatch_ns + length_ns;
    int32_t *longest = &chains[job->parent].longest_inner;
    *longest = longer(chains, index, *longest);

    for (const Edge *edge = edge_at(graph, job->first_edge); edge != nullptr;
         edge = edge_at(graph, edge->next)) {
        const Job *waiter = &graph->jobs[edge->waiter];
        /* The path is of whole jobs, one after another, but an interface can be used sooner. */
        bool overlaps = edge->event == JOB_WROTE_INTERFACE &&
                        job->end_ns >= MIN(waiter->start_ns + 1, waiter->end_ns);
        int32_t *previous = &chains[edge->waiter].previous;
        if (!edge->is_guess && !overlaps)
            *previous =
                longer(chains, edge->event == JOB_AND_EARLIER_ENDED ? *longest : index, *previous);
    }
}

static void mark_chains(const Graph *graph, Chain *chains)
{
    chains[0].critical = true;
    for (size_t i = 0; i < graph->job_count; i++) {
        for (int32_t on = chains[i].longest_inner; chains[i].critical && on != 0;
             on = chains[on].previous)
            chains[on].critical = true;
    }
}

/* Of two that ran side by side, as in a pipeline, the other waited for the busier. */
static bool is_busier(const Invocation *a, const Invocation *b)
{
    return a->weighted_ns + a->usage.cpu_ns > b->weighted_ns + b->usage.cpu_ns;
}

void critical_path_find(Graph *graph)
{
    g_autofree Chain *chains = g_new0(Chain, graph->job_count);
    for (size_t i = 0; graph->by_end[i] != 0; i++)
        measure_chain(graph, chains, graph->by_end[i]);
    mark_chains(graph, chains);

    const Invocations *invocations = graph->invocations;
    GArray *path = graph->critical_path;
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        int32_t job = graph->job_of_invocation[i];
        if (!chains[job].critical || invocation->kind == KIND_DRIVER || invocation->is_background ||
            invocation->end_ns > graph->jobs[job].end_ns)
            continue;
        int32_t *last = path->len > 0 ? &g_array_index(path, int32_t, path->len - 1) : nullptr;
        if (last == nullptr || invocations->items[*last].end_ns <= invocation->start_ns)
            g_array_append_val(path, i);
        else if (is_busier(invocation, &invocations->items[*last]))
            *last = i;
    }
}

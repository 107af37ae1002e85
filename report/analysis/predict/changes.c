#include "report/analysis/predict/changes.h"

#include <math.h>

#include "base/clock.h"

/* The sums over a job's invocations. */
typedef struct {
    double recorded_cpu_s;
    double added_cpu_s;
    double prepares_cpu_s;
    double overlapped_cpu_s; /* what its other threads take off the first */
} JobChange;

static int32_t job_of(const Graph *graph, const Invocation *invocation)
{
    return graph->job_of_invocation[invocation - graph->invocations->items];
}

/* A job whose work is spread gets the mean of its threads for all its life. */
static void change_cpu(Demand *demand, const JobChange *change)
{
    double cpu_s = change->recorded_cpu_s + change->added_cpu_s;
    if (change->recorded_cpu_s <= 0 || cpu_s <= change->overlapped_cpu_s)
        return;
    demand->cpu_s *= (float)(cpu_s / change->recorded_cpu_s);
    demand->threads = (float)fmax(demand->threads, cpu_s / (cpu_s - change->overlapped_cpu_s));
    if (change->overlapped_cpu_s > 0)
        demand->slack_share = 0;
    if (change->prepares_cpu_s > 0)
        demand->interface_share = (float)fmin(change->prepares_cpu_s / cpu_s, 1);
}

/* Every edge leads to a job that started later, so this closes no cycle. */
static void add_wait(ChangedBuild *build, int32_t waiter, int32_t awaited)
{
    const Job *jobs = build->graph.jobs;
    JobEvent event = build->demands[awaited].interface_share > 0 ? JOB_WROTE_INTERFACE : JOB_ENDED;
    if (awaited < waiter && jobs[awaited].parent == jobs[waiter].parent)
        graph_add_edge(&build->graph, awaited, (Edge){waiter, event, .order = ORDER_LOOSE});
}

ChangedBuild changed_build_new(const Graph *graph, const Demand *demands, const GArray *changes)
{
    ChangedBuild build = {*graph, g_memdup2(demands, graph->job_count * sizeof(Demand))};
    build.graph.jobs = g_memdup2(graph->jobs, graph->job_count * sizeof(Job));
    build.graph.edges = g_array_copy(graph->edges);

    g_autofree JobChange *sums = g_new0(JobChange, graph->job_count);
    for (size_t i = 0; i < graph->invocations->count; i++)
        sums[graph->job_of_invocation[i]].recorded_cpu_s +=
            seconds_from_ns(MAX(graph->invocations->items[i].usage.cpu_ns, 0));
    for (size_t i = 0; i < changes->len; i++) {
        const WorkChange *change = &g_array_index(changes, WorkChange, i);
        int32_t job = job_of(graph, change->invocation);
        sums[job].added_cpu_s += change->prepares_cpu_s - change->saved_cpu_s;
        sums[job].prepares_cpu_s += change->prepares_cpu_s;
        sums[job].overlapped_cpu_s += change->spread_cpu_s * (1 - 1 / fmax(change->threads, 1));
        build.demands[job].memory_bytes += (float)change->added_bytes;
        build.demands[job].starts_first |= change->starts_first;
        /* A recipe of several jobs goes by its first line. */
        int32_t above = MAX(graph->jobs[job].parent, 0);
        if (graph->jobs[above].invocation == graph->jobs[job].invocation)
            build.demands[above].starts_first |= change->starts_first;
    }
    for (size_t i = 0; i < graph->job_count; i++)
        change_cpu(&build.demands[i], &sums[i]);
    for (size_t i = 0; i < changes->len; i++) {
        const WorkChange *change = &g_array_index(changes, WorkChange, i);
        if (change->after != nullptr)
            add_wait(&build, job_of(graph, change->invocation), job_of(graph, change->after));
    }
    return build;
}

void changed_build_clear(ChangedBuild *build)
{
    g_free(build->graph.jobs);
    g_array_unref(build->graph.edges);
    g_free(build->demands);
}

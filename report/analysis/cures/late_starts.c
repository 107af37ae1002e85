/* A long job that queued for its slot behind short ones, and so ended with the other slots free. */
#include "base/order.h"
#include "report/analysis/cures/finders.h"
#include "toolchains/build_systems.h"

/* More jobs than this are the last round of slots, which no order avoids. */
constexpr size_t MOST_LATE_JOBS = 4;
/* A job with this share of the worst one's delay would soon end last in its place. */
constexpr double RIVAL_SHARE = 0.5;

/* Of one job. */
typedef struct {
    int64_t ready_ns;
    int64_t queued_ns;        /* it and the drivers above it */
    const Invocation *worker; /* its busiest, or null */
} Start;

typedef struct {
    int32_t job;
    int64_t delay_ns; /* the most that an earlier start could gain */
} LateJob;

static int longest_delay_first(const void *a, const void *b)
{
    return COMPARE(((const LateJob *)b)->delay_ns, ((const LateJob *)a)->delay_ns);
}

/* A new array, by job. */
static Start *find_starts(const Graph *graph)
{
    Start *starts = g_new0(Start, graph->job_count);
    for (size_t i = 1; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        int64_t ready_ns = MAX(starts[i].ready_ns, graph->jobs[job->parent].start_ns);
        starts[i].queued_ns = starts[job->parent].queued_ns +
                              (job->pool != NONE ? MAX(job->start_ns - ready_ns, 0) : 0);
        for (const Edge *edge = edge_at(graph, job->first_edge); edge != nullptr;
             edge = edge_at(graph, edge->next)) {
            if (edge->order <= ORDER_LIKELY)
                starts[edge->waiter].ready_ns = MAX(starts[edge->waiter].ready_ns, job->end_ns);
        }
    }
    for (size_t i = 0; i < graph->invocations->count; i++) {
        const Invocation *each = &graph->invocations->items[i];
        const Invocation **worker = &starts[graph->job_of_invocation[i]].worker;
        if (is_worker(each) && (*worker == nullptr || each->weighted_ns > (*worker)->weighted_ns))
            *worker = each;
    }
    return starts;
}

static BuildSystem system_of(const Graph *graph, const Job *job, const Invocation *worker)
{
    return build_system_of(graph->invocations->items[graph->jobs[job->parent].invocation].tool,
                           worker->output);
}

/* A new array of LateJob, the worst first. */
static GArray *find_late_jobs(const Graph *graph, const Start *starts)
{
    GArray *late = g_array_new(false, false, sizeof(LateJob));
    for (int32_t i = 1; i < (int32_t)graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        if (job->pool == NONE || job->child_count > 0 || job->configures ||
            starts[i].worker == nullptr)
            continue;
        LateJob each = {i, MIN(starts[i].queued_ns, job_wall_ns(job) - job->full_ns)};
        if (each.delay_ns > 0)
            top_offer(late, MOST_LATE_JOBS, &each, longest_delay_first);
    }
    return late;
}

static void start_first(const Graph *graph, const Start *starts, int32_t index, Cure *cure)
{
    const Job *job = &graph->jobs[index];
    const Invocation *worker = starts[index].worker;
    bool is_nested =
        starts[job->parent].queued_ns >
        RIVAL_SHARE * (double)(starts[index].queued_ns - starts[job->parent].queued_ns);
    const char *advice = order_advice(system_of(graph, job, worker), is_nested);
    if (advice == nullptr)
        return;
    cure->how = cure->how ?: advice;
    cure_add_change(cure, (WorkChange){worker, .starts_first = true}, MAX(worker->usage.cpu_ns, 1));
    for (int32_t up = job->parent; is_nested && up != NONE; up = graph->jobs[up].parent)
        cure_add_change(cure,
                        (WorkChange){&graph->invocations->items[graph->jobs[up].invocation],
                                     .starts_first = true},
                        0);
}

void find_late_starts(const Profile *profile, GArray *cures)
{
    g_autofree Start *starts = find_starts(profile->graph);
    g_autoptr(GArray) late = find_late_jobs(profile->graph, starts);
    const LateJob *jobs = (const LateJob *)late->data;
    if (late->len == 0 || !is_notable(profile, jobs[0].delay_ns))
        return;
    Cure *cure = cures_add(cures, "late_start");
    for (size_t i = 0;
         i < late->len && (double)jobs[i].delay_ns >= RIVAL_SHARE * (double)jobs[0].delay_ns; i++)
        start_first(profile->graph, starts, jobs[i].job, cure);
}

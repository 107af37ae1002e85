/* A long job that queued for its slot behind short ones, and so ended with the other slots free. */
#include "base/order.h"
#include "report/analysis/cures/finders.h"
#include "toolchains/build_systems.h"

/* More jobs than this are the last round of slots, which no order avoids. */
constexpr size_t MOST_LATE_JOBS = 4;
/* A job with this share of the worst one's delay would soon end last in its place. */
constexpr double RIVAL_SHARE = 0.5;
/* A reason for a job's wait has to be removed where it explains this share of it. */
constexpr double REASON_SHARE = 0.3;

/* Of one job. */
typedef struct {
    int64_t ready_ns;
    int64_t queued_ns;        /* it and the drivers above it */
    int32_t steps_after;      /* in the longest chain of jobs that need it */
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
    for (size_t i = graph->job_count; i-- > 1;) {
        for (const Edge *edge = edge_at(graph, graph->jobs[i].first_edge); edge != nullptr;
             edge = edge_at(graph, edge->next)) {
            Start *waiter = &starts[edge->waiter];
            if (edge->order <= ORDER_LIKELY) {
                waiter->ready_ns = MAX(waiter->ready_ns, graph->jobs[i].end_ns);
                starts[i].steps_after = MAX(starts[i].steps_after, waiter->steps_after + 1);
            }
        }
    }
    for (size_t i = 1; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        starts[i].ready_ns = MAX(starts[i].ready_ns, graph->jobs[job->parent].start_ns);
        starts[i].queued_ns = starts[job->parent].queued_ns +
                              (job->pool != NONE ? MAX(job->start_ns - starts[i].ready_ns, 0) : 0);
    }
    for (size_t i = 0; i < graph->invocations->count; i++) {
        const Invocation *each = &graph->invocations->items[i];
        const Invocation **worker = &starts[graph->job_of_invocation[i]].worker;
        if (is_worker(each) && (*worker == nullptr || each->weighted_ns > (*worker)->weighted_ns))
            *worker = each;
    }
    return starts;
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
        LateJob each = {
            i, MIN(starts[i].queued_ns, MIN(job_life_ns(job) - job->full_ns, job_wall_ns(job)))};
        if (each.delay_ns > 0)
            top_offer(late, MOST_LATE_JOBS, &each, longest_delay_first);
    }
    return late;
}

static LateReason reason_of(const Graph *graph, const Start *starts, int32_t index)
{
    const Start *own = &starts[index];
    int32_t driver = graph->jobs[index].parent;
    if ((double)starts[driver].queued_ns > REASON_SHARE * (double)own->queued_ns)
        return LATE_DRIVER;
    double ahead_ns = 0, deeper_ns = 0;
    for (int32_t i = 1; i < index; i++) {
        const Job *other = &graph->jobs[i];
        if (other->parent == driver && other->start_ns >= own->ready_ns) {
            ahead_ns += (double)job_wall_ns(other);
            deeper_ns += starts[i].steps_after > own->steps_after ? (double)job_wall_ns(other) : 0;
        }
    }
    return deeper_ns > REASON_SHARE * ahead_ns ? LATE_BY_DEPTH : LATE_IN_LIST;
}

static void start_first(const Graph *graph, const Start *starts, int32_t index, Cure *cure)
{
    const Invocation *worker = starts[index].worker;
    int32_t driver = graph->jobs[index].parent;
    LateReason reason = reason_of(graph, starts, index);
    const char *advice =
        order_advice(job_invocation(graph, &graph->jobs[driver])->tool, worker->output, reason);
    if (advice == nullptr)
        return;
    cure->how = cure->how ?: advice;
    cure_add_change(cure, (WorkChange){worker, .starts_first = true},
                    job_wall_ns(&graph->jobs[index]));
    for (; reason == LATE_DRIVER && driver != NONE; driver = graph->jobs[driver].parent)
        cure_add_change(
            cure, (WorkChange){job_invocation(graph, &graph->jobs[driver]), .starts_first = true},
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
    cure->amount_name = "wall_ns";
    for (size_t i = 0; i < late->len; i++) {
        if ((double)jobs[i].delay_ns >= RIVAL_SHARE * (double)jobs[0].delay_ns)
            start_first(profile->graph, starts, jobs[i].job, cure);
    }
}

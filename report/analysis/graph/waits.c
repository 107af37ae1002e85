/* Decides what each job waits for, in each of the three orders. Where every slot was taken the
 * timing tells nothing, and the orders guess differently. */
#include "report/analysis/graph/steps.h"

#include "base/clock.h"

/* An unknown program that ran this long may have made something that compilers read. */
constexpr int64_t LEAST_GENERATOR_NS = 50 * NS_PER_MS;
/* Of the jobs that ended while an unknown one queued for a slot, it needed at most this share. That
 * leaves no bias on random graphs of several shapes. */
constexpr double UNSEEN_WAIT_SHARE = 0.6;

/* One driver's jobs, gone through in order of their start. A job among them is given by its rank:
 * the first to end is 1, and 0 is none. A barrier is a wait for all the jobs up to some rank. */
typedef struct {
    int32_t seen;      /* the last to have ended so far */
    int32_t generator; /* the last long one that is no builder */
    int32_t built;     /* the last builder */
    int32_t prepared;  /* the last to end before the first builder started */
    bool has_built;
    int32_t builders_left;
    int32_t last_awaited;  /* by an unknown job */
    int32_t unnamed_waits; /* how often an unknown job was seen to wait for one among several */
} Siblings;

static bool is_long(const Job *job)
{
    return job_wall_ns(job) >= LEAST_GENERATOR_NS;
}

/* Nothing shows what it reads. */
static bool is_unknown(const Job *job)
{
    return !job->builds && job->inputs_made_ns == UNKNOWN;
}

/* Builds prepare, then compile and link, then test or package what they have linked. */
static int32_t likely_barrier(const Siblings *siblings, const Job *job, Timing timing)
{
    if (!is_unknown(job))
        return job->builds ? siblings->prepared : 0;
    /* The more often unknown jobs were seen to wait, the more those that queued for a slot did. */
    double seen_share = siblings->unnamed_waits / (siblings->unnamed_waits + 1.0);
    int32_t unseen =
        (int32_t)(UNSEEN_WAIT_SHARE * seen_share * (timing.ended_count - timing.awaited_count));
    return MAX(unseen > 0 ? timing.awaited_count + unseen : 0,
               siblings->builders_left == 0 ? siblings->built : 0);
}

static int32_t tight_barrier(const Siblings *siblings, const Job *job, Timing timing, int32_t slots)
{
    int32_t generator = job->builds ? siblings->generator : 0;
    bool is_quick_step = siblings->builders_left > 0 && !is_long(job);
    if (job->inputs_made_ns != UNKNOWN || is_quick_step || (job->builds && job->child_count == 0))
        return generator;
    /* An unknown job may have become ready in the last round of slots before it started. */
    return MAX(generator, timing.ended_count - (slots - 1));
}

static void catch_up(Siblings *siblings, const Graph *graph, const Job *job, Timing timing)
{
    while (siblings->seen < timing.ended_count) {
        const Job *ended = &graph->jobs[graph->jobs[job->parent].children[siblings->seen++]];
        if (ended->builds)
            siblings->built = siblings->seen;
        else if (is_long(ended))
            siblings->generator = siblings->seen;
    }
    if (job->builds && !siblings->has_built)
        siblings->prepared = timing.ended_count;
    siblings->has_built |= job->builds;
}

static void add_edge(Graph *graph, int32_t waiter, int32_t rank, JobEvent event, Order order)
{
    const Job *driver = &graph->jobs[graph->jobs[waiter].parent];
    if (rank > 0)
        graph_add_edge(graph, driver->children[rank - 1],
                       (Edge){waiter, event, EDGE_INFERRED, .order = order});
}

static void add_scheduled_edges(Graph *graph, Siblings *siblings, int32_t index, Timing timing)
{
    const Job *job = &graph->jobs[index];
    /* Jobs of equal length end together, which leaves no slot free for long. An unknown job that
     * then runs alone, with slots to spare, is the one that joins them. */
    if (timing.ran_alone && is_unknown(job) && 2 * job->full_ns < job_wall_ns(job))
        timing = (Timing){timing.ended_count, timing.ended_count, .drained = true};
    catch_up(siblings, graph, job, timing);

    int32_t awaited = timing.awaited_count;
    const int32_t *ended = graph->jobs[job->parent].children;
    /* The job's inputs may explain why it started no earlier. */
    if (awaited > 0 && job->inputs_made_ns >= graph->jobs[ended[awaited - 1]].end_ns)
        awaited = 0;
    int32_t likely = MAX(timing.drained ? awaited : 0, likely_barrier(siblings, job, timing));
    int32_t tight =
        MAX(awaited, tight_barrier(siblings, job, timing, graph->pools[job->pool].slots));
    add_edge(graph, index, awaited, JOB_ENDED, ORDER_LOOSE);
    add_edge(graph, index, likely, JOB_AND_EARLIER_ENDED, ORDER_LIKELY);
    add_edge(graph, index, tight, JOB_AND_EARLIER_ENDED, ORDER_TIGHT);
    siblings->builders_left -= job->builds;
}

void waits_add_edges(Graph *graph, const Timing *timings)
{
    g_autofree Siblings *all = g_new0(Siblings, graph->job_count);
    for (size_t i = 1; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        Siblings *siblings = &all[job->parent];
        siblings->builders_left += job->builds;
        if (is_unknown(job) && timings[i].awaited_count > siblings->last_awaited) {
            siblings->unnamed_waits += !timings[i].drained;
            siblings->last_awaited = timings[i].awaited_count;
        }
    }
    for (int32_t i = 1; i < (int32_t)graph->job_count; i++) {
        int32_t driver = graph->jobs[i].parent;
        if (graph->jobs[driver].schedules)
            add_scheduled_edges(graph, &all[driver], i, timings[i]);
        else
            add_edge(graph, i, timings[i].ended_count, JOB_AND_EARLIER_ENDED, ORDER_LOOSE);
    }
}

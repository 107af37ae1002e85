#include "report/analysis/graph/waits.h"

#include "base/clock.h"

/* An unknown program that ran this long may have made something that compilers read. */
constexpr int64_t LEAST_GENERATOR_NS = 50 * NS_PER_MS;
/* How late, at most, between the last free slot and its start a job is taken to have become ready.
 * It leaves no bias on random graphs of several shapes. */
constexpr double HIDDEN_NEED_SHARE = 0.6;

/* One driver's jobs, gone through in order of their start. */
typedef struct {
    const Graph *graph;
    const int32_t *ended; /* by their end */
    int32_t seen_count;   /* of those, so far */
    int32_t generator;    /* the last long one to end that is no builder */
    int32_t built;        /* the last builder to end */
    int32_t prepared;     /* the last to end before the first builder started */
    bool has_built;
    int32_t builders_left;
    double hidden_share;
} Siblings;

/* An edge's job and event. */
typedef struct {
    int32_t job; /* or NONE */
    JobEvent event;
} Wait;

static int64_t end_of(const Graph *graph, int32_t job)
{
    return job != NONE ? graph->jobs[job].end_ns : -1;
}

static bool is_long(const Job *job)
{
    return job->end_ns - job->start_ns >= LEAST_GENERATOR_NS;
}

static bool is_unknown(const Job *job)
{
    return !job->builds && job->inputs_made_ns == UNKNOWN;
}

/* The last to end, when so many had. */
static int32_t last_of(const Siblings *siblings, int32_t count)
{
    return count > 0 ? siblings->ended[count - 1] : NONE;
}

/* Of a wait, and one for `job` and all before it, the one that ends later. */
static Wait with_barrier(const Siblings *siblings, Wait wait, int32_t job)
{
    bool is_later = end_of(siblings->graph, job) >= end_of(siblings->graph, wait.job);
    return job != NONE && is_later ? (Wait){job, JOB_AND_EARLIER_ENDED} : wait;
}

static int32_t part_way(Timing timing, double share)
{
    return timing.awaited_count + (int32_t)(share * (timing.ended_count - timing.awaited_count));
}

/* NONE also where the job's inputs explain why it started no earlier. */
static int32_t awaited_job(const Siblings *siblings, const Job *job, Timing timing)
{
    int32_t awaited = last_of(siblings, timing.awaited_count);
    return job->inputs_made_ns < end_of(siblings->graph, awaited) ? awaited : NONE;
}

/* Builds prepare, then compile and link, then test or package what they have linked. */
static Wait likely_wait(const Siblings *siblings, const Job *job, Timing timing)
{
    Wait wait = {awaited_job(siblings, job, timing),
                 timing.drained ? JOB_AND_EARLIER_ENDED : JOB_ENDED};
    if (job->builds)
        return with_barrier(siblings, wait, siblings->prepared);
    if (!is_unknown(job))
        return wait;
    if (siblings->builders_left == 0)
        wait = with_barrier(siblings, wait, siblings->built);
    int32_t count = part_way(timing, siblings->hidden_share);
    return count > timing.awaited_count ? with_barrier(siblings, wait, last_of(siblings, count))
                                        : wait;
}

static Wait tight_wait(const Siblings *siblings, const Job *job, Timing timing)
{
    Wait wait = with_barrier(siblings, (Wait){.job = NONE}, likely_wait(siblings, job, timing).job);
    if (job->builds)
        wait = with_barrier(siblings, wait, siblings->generator);
    bool is_chore = siblings->builders_left > 0 && !is_long(job);
    if (job->inputs_made_ns != UNKNOWN || is_chore || (job->builds && job->child_count == 0))
        return wait;
    /* An unknown job may have become ready in the last round of slots before it started. Sub-makes
     * that ran side by side need each other less. */
    int32_t slots = siblings->graph->pools[job->pool].slots;
    int32_t count =
        job->builds && slots > 1 ? part_way(timing, 0.5) : timing.ended_count - (slots - 1);
    return with_barrier(siblings, wait, last_of(siblings, count));
}

static void catch_up(Siblings *siblings, const Job *job, Timing timing)
{
    for (; siblings->seen_count < timing.ended_count; siblings->seen_count++) {
        int32_t ended = siblings->ended[siblings->seen_count];
        if (siblings->graph->jobs[ended].builds)
            siblings->built = ended;
        else if (is_long(&siblings->graph->jobs[ended]))
            siblings->generator = ended;
    }
    if (job->builds && !siblings->has_built)
        siblings->prepared = last_of(siblings, timing.ended_count);
    siblings->has_built |= job->builds;
}

static void add_edge(Graph *graph, Job *job, Wait wait, uint8_t orders)
{
    if (wait.job != NONE)
        job_add_edge(graph, job, (Edge){wait.job, wait.event, EDGE_INFERRED, .orders = orders});
}

void waits_add_edges(Graph *graph, const Job *driver, const int32_t *started, const int32_t *ended,
                     const Timing *timings)
{
    Siblings siblings = {graph, ended, .generator = NONE, .built = NONE, .prepared = NONE};
    /* Where unknown jobs were seen to wait for one job among several, those that queued for a slot
     * probably have such needs too: the more so, the more often it was seen. */
    double hidden_waits = 0;
    for (int32_t i = 0, counted = 0; i < driver->child_count; i++) {
        const Job *job = &graph->jobs[started[i]];
        Timing timing = timings[started[i]];
        siblings.builders_left += job->builds;
        if (is_unknown(job)) {
            hidden_waits += timing.awaited_count > counted && !timing.drained;
            counted = timing.awaited_count;
        }
    }
    siblings.hidden_share = HIDDEN_NEED_SHARE * hidden_waits / (hidden_waits + 1);

    for (int32_t i = 0; i < driver->child_count; i++) {
        Job *job = &graph->jobs[started[i]];
        Timing timing = timings[started[i]];
        if (!driver->schedules) {
            add_edge(graph, job,
                     (Wait){last_of(&siblings, timing.ended_count), JOB_AND_EARLIER_ENDED},
                     ALL_ORDERS);
            continue;
        }
        /* Jobs of equal length end together, which leaves no slot free for long. An unknown job
         * that then runs alone, with slots to spare, is the one that joins them. */
        bool is_alone = timing.ended_count == i &&
                        (i + 1 == driver->child_count || timings[started[i + 1]].ended_count > i);
        if (is_alone && is_unknown(job) && 2 * job->full_ns < job->end_ns - job->start_ns)
            timing = (Timing){i, i, .drained = true};
        catch_up(&siblings, job, timing);
        add_edge(graph, job, (Wait){awaited_job(&siblings, job, timing), JOB_ENDED},
                 1 << ORDER_LOOSE);
        add_edge(graph, job, likely_wait(&siblings, job, timing), 1 << ORDER_LIKELY);
        add_edge(graph, job, tight_wait(&siblings, job, timing), 1 << ORDER_TIGHT);
        siblings.builders_left -= job->builds;
    }
}

/* Decides what each job waits for, in each of the three orders. Where every slot was taken the
 * timing tells nothing, and the orders guess differently. */
#include "report/analysis/graph/steps.h"

#include "base/clock.h"
#include "recording/model/execs.h"

/* An unknown program that ran this long may have made something that compilers read. */
constexpr int64_t LEAST_GENERATOR_NS = 50 * NS_PER_MS;
/* Of the jobs that ended while an unknown one queued for a slot, it needed at most this share. That
 * leaves no bias on random graphs of several shapes. */
constexpr double UNSEEN_WAIT_SHARE = 0.6;
/* The order is hidden where this share of the jobs' time is in those that hide it. */
constexpr double HIDING_SHARE = 0.5;

/* One driver's jobs, gone through in order of their start. A job among them is given by its rank:
 * the first to end is 1, and 0 is none. A barrier is a wait for all the jobs up to some rank. */
typedef struct {
    int32_t seen;        /* the last to have ended so far */
    int32_t before_exec; /* the last to have ended before its driver's latest exec */
    int32_t generator;   /* the last long one that is no builder */
    int32_t prepared;    /* the last to end before the first builder started */
    bool has_built;
    int32_t unnamed_waits; /* how often an unknown job was seen to wait for one among several */
} Siblings;

/* Nothing shows what it waited for. One that was seen to read nothing of its siblings' may still
 * have phony prerequisites. */
static bool is_unknown(const Job *job)
{
    return job->inputs < (job->builds ? INPUTS_NAMED : INPUTS_DECLARED) &&
           job->inputs_made_ns == UNKNOWN;
}

static int32_t likely_barrier(const Siblings *siblings, const Job *job, Timing timing)
{
    /* It read a new file, and which job made that was not seen. */
    if (job->builds && job->inputs == INPUTS_LISTED)
        return siblings->generator;
    /* The more often unknown jobs were seen to wait, the more those that queued for a slot did. */
    double seen_share = siblings->unnamed_waits / (siblings->unnamed_waits + 1.0);
    int32_t awaited = timing.stall.ended_count;
    int32_t unseen = (int32_t)(UNSEEN_WAIT_SHARE * seen_share * (timing.ended_count - awaited));
    return is_unknown(job) && unseen > 0 ? awaited + unseen : 0;
}

static int32_t slots_open_to(const Graph *graph, const Job *job)
{
    int32_t slots = graph->pools[job->pool].slots;
    return job->cap != NONE ? MIN(slots, cap_at(graph, job->cap)->slots) : slots;
}

static int32_t tight_barrier(const Siblings *siblings, const Job *job, Timing timing, int32_t slots)
{
    int32_t before = job->inputs < INPUTS_SEEN ? siblings->generator : siblings->prepared;
    before = job->builds ? before : 0;
    /* That a sub-make read its configuration does not tell which others it waited for. */
    bool may_hide = is_unknown(job) || (job->child_count > 0 && !job->needs_builder);
    /* Such a job may have become ready in the last round of slots before it started. */
    return may_hide ? MAX(before, timing.ended_count - (slots - 1)) : before;
}

static void catch_up(Siblings *siblings, const Graph *graph, const Job *job, Timing timing)
{
    while (siblings->seen < timing.ended_count) {
        const Job *ended = &graph->jobs[graph->jobs[job->parent].children[siblings->seen++]];
        if (!ended->builds && job_wall_ns(ended) >= LEAST_GENERATOR_NS)
            siblings->generator = siblings->seen;
    }
    if (job->builds && !siblings->has_built)
        siblings->prepared = timing.ended_count;
    siblings->has_built |= job->builds;
}

static void add_edge(Graph *graph, int32_t rank, Edge edge)
{
    const Job *driver = &graph->jobs[graph->jobs[edge.waiter].parent];
    edge.source = EDGE_INFERRED;
    if (rank > 0)
        graph_add_edge(graph, driver->children[rank - 1], edge);
}

static void add_barrier(Graph *graph, int32_t waiter, int32_t rank, Order order)
{
    add_edge(
        graph, rank,
        (Edge){waiter, JOB_AND_EARLIER_ENDED, .order = order, .is_guess = order > ORDER_LOOSE});
}

/* The stall's rank, or 0 where the job's inputs explain why it started no earlier. */
static int32_t unexplained(const Graph *graph, const Job *job, Stall stall)
{
    if (stall.ended_count == 0)
        return 0;
    const Job *awaited = &graph->jobs[graph->jobs[job->parent].children[stall.ended_count - 1]];
    return job->inputs_made_ns < awaited->end_ns ? stall.ended_count : 0;
}

/* Of jobs that the governor held, any may end last. One that waited for it needed the rest too. */
static int32_t held_barrier(const Graph *graph, const Job *job, Stall stall)
{
    int32_t rank = stall.drained ? unexplained(graph, job, stall) : 0;
    return rank > 0 && graph->jobs[graph->jobs[job->parent].children[rank - 1]].held_ns > 0 ? rank
                                                                                            : 0;
}

static void add_scheduled_edges(Graph *graph, const Siblings *siblings, int32_t index,
                                Timing timing)
{
    const Job *job = &graph->jobs[index];
    Stall stall = is_unknown(job) ? timing.stall : timing.long_stall;
    /* It needed the job that ended the stall if no other was running, or none has ended since.
     * Otherwise that job stands in for any that ended later. */
    bool is_certain = stall.drained || stall.ended_count == timing.ended_count;
    add_edge(graph, unexplained(graph, job, stall),
             (Edge){index, JOB_ENDED, .order = ORDER_LOOSE, .is_guess = !is_certain});

    int32_t likely = MAX(likely_barrier(siblings, job, timing), held_barrier(graph, job, stall));
    int32_t tight = MAX(unexplained(graph, job, timing.stall),
                        tight_barrier(siblings, job, timing, slots_open_to(graph, job)));
    add_barrier(graph, index, likely, ORDER_LIKELY);
    add_barrier(graph, index, tight > likely ? tight : 0, ORDER_TIGHT);
}

/* Its list of prerequisites is complete, and yet its driver may have let all else end first. Make
 * does so for $(shell), which is in no list. Any other such wait may be a limit that was not seen.
 */
static void add_declared_edges(Graph *graph, int32_t index, Stall stall)
{
    if (!stall.drained)
        return;
    const Job *job = &graph->jobs[index];
    const Job *awaited = &graph->jobs[graph->jobs[job->parent].children[stall.ended_count - 1]];
    add_barrier(graph, index, unexplained(graph, job, stall),
                awaited->inputs < INPUTS_DECLARED ? ORDER_LOOSE : ORDER_TIGHT);
}

/* A driver execs only once all its jobs so far have ended, as make does when it has remade its
 * makefiles. Returns how many those were, at its last exec before this job. */
static int32_t restart_barrier(const Graph *graph, Siblings *siblings, const Job *job)
{
    const Recording *recording = graph->invocations->recording;
    const Job *driver = &graph->jobs[job->parent];
    const Process *process = &recording->processes[job_invocation(graph, driver)->process];
    int32_t exec = driver->schedules && process->exec_count > 1
                       ? exec_in_force(recording, process, job->start_ns)
                       : NONE;
    while (exec != NONE && siblings->before_exec < siblings->seen &&
           graph->jobs[driver->children[siblings->before_exec]].start_ns <
               recording->execs[exec].time_ns)
        siblings->before_exec++;
    return siblings->before_exec;
}

/* Compiles import modules that they do not name, and phony prerequisites chain configure scripts.
 * Such jobs need each other about as often as not. */
static bool hides_order(const Graph *graph)
{
    double all_ns = 0, hiding_ns = 0;
    for (size_t i = 1; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        if (job->child_count > 0 || job->is_background)
            continue;
        bool hides = job->configures ? job->inputs < INPUTS_DECLARED
                                     : job->builds && job->inputs == INPUTS_UNKNOWN &&
                                           job->inputs_made_ns == UNKNOWN;
        all_ns += (double)job_wall_ns(job);
        hiding_ns += hides && graph->jobs[job->parent].schedules ? (double)job_wall_ns(job) : 0;
    }
    return hiding_ns > HIDING_SHARE * all_ns;
}

static void count_unnamed_waits(const Graph *graph, const Timing *timings, Siblings *all)
{
    g_autofree int32_t *last_awaited = g_new0(int32_t, graph->job_count); /* by driver */
    for (size_t i = 1; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        Stall stall = timings[i].stall;
        if (is_unknown(job) && stall.ended_count > last_awaited[job->parent]) {
            all[job->parent].unnamed_waits += !stall.drained;
            last_awaited[job->parent] = stall.ended_count;
        }
    }
}

void waits_add_edges(Graph *graph, const Timing *timings)
{
    graph->hides_order = hides_order(graph);
    g_autofree Siblings *all = g_new0(Siblings, graph->job_count);
    count_unnamed_waits(graph, timings, all);
    for (int32_t i = 1; i < (int32_t)graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        Siblings *siblings = &all[job->parent];
        catch_up(siblings, graph, job, timings[i]);
        add_barrier(graph, i, restart_barrier(graph, siblings, job), ORDER_LOOSE);
        if (!can_start_sooner(graph, job))
            add_barrier(graph, i, timings[i].ended_count, ORDER_LOOSE);
        else if (job->inputs == INPUTS_DECLARED)
            add_declared_edges(graph, i, timings[i].long_stall);
        else if (job->pool != NONE && !is_script_step(graph, job))
            add_scheduled_edges(graph, siblings, i, timings[i]);
    }
}

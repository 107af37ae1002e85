/* The caps that a driver applies before it starts a job. A job that one held back leaves a slot
 * free just as if it had waited for another job, so its timing shows nothing of the order. */
#include "report/analysis/graph/steps.h"

#include "base/clock.h"
#include "toolchains/declared/makefiles.h"

/* A cap that had room for no longer than this, before its driver got to a job, held that job. */
constexpr int64_t MOST_REFILL_NS = 5 * NS_PER_MS;
/* One or two builders may wait for a prerequisite that they never open. This many show a limit. */
constexpr int LEAST_HELD_BUILDERS = 3;

typedef struct {
    int32_t used;
    int64_t room_from_ns; /* when it was last full, or 0 */
    Timing timing;        /* what its latest job was seen to wait for */
} CapState;

int32_t caps_add(Graph *graph, Cap cap)
{
    cap.name = g_intern_string(cap.name);
    g_array_append_val(graph->caps, cap);
    return (int32_t)graph->caps->len - 1;
}

static void assign_named_pools(Graph *graph)
{
    const Recording *recording = graph->invocations->recording;
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < recording->job_limit_count; i++) {
        const JobLimit *limit = &recording->job_limits[i];
        int32_t invocation = first_invocation_of(graph->invocations, limit->process);
        Job *job = &graph->jobs[graph->job_of_invocation[invocation]];
        if (limit->pool == nullptr || limit->slots <= 0 || job->pool == NONE)
            continue;
        char *key = g_strdup_printf("%d %s", job->parent, limit->pool);
        int32_t number = GPOINTER_TO_INT(g_hash_table_lookup(numbers, key));
        if (number == 0)
            number = 1 + caps_add(graph, (Cap){CAP_POOL, slots_from_count(limit->slots),
                                               graph->jobs[job->parent].invocation, limit->pool});
        g_hash_table_insert(numbers, key, GINT_TO_POINTER(number));
        job->cap = number - 1;
    }
}

static void cap_jobs_of(Graph *graph, const Job *driver, int32_t cap)
{
    for (int32_t rank = 0; rank < driver->child_count; rank++) {
        Job *job = &graph->jobs[driver->children[rank]];
        job->cap = is_shell_call(graph, job) ? NONE : cap;
    }
}

void caps_assign(Graph *graph, const Scheduling *scheduling)
{
    for (size_t i = 0; graph->caps->len > 0 && i < graph->job_count; i++) {
        const Job *driver = &graph->jobs[i];
        int32_t cap = scheduling[driver->invocation].cap;
        if (cap != NONE && driver->schedules)
            cap_jobs_of(graph, driver, cap);
    }
    assign_named_pools(graph);
}

/* Whether it did not need the job before it, and a slot was free for most of that one's time. */
static bool could_overlap(const Job *before, const Job *job)
{
    return job->inputs_made_ns < before->end_ns && 2 * before->full_ns < job_life_ns(before);
}

/* Whether it waited beside a free slot for the job before it, and the makefile lists all that both
 * need, so that no unopened prerequisite is to blame. */
static bool waited_needlessly(const Job *before, const Job *job, Timing timing)
{
    return before->inputs == INPUTS_DECLARED && job->inputs == INPUTS_DECLARED &&
           could_overlap(before, job) && timing.long_stall.ended_count == timing.ended_count;
}

/* Whether it never ran two jobs at once, though some that did not need each other had a slot free.
 */
static bool is_serial_unexplained(const Graph *graph, const Job *driver, const Timing *timings)
{
    int32_t held = 0;
    const Job *before = nullptr;
    for (int32_t rank = 0; rank < driver->child_count; rank++) {
        const Job *job = &graph->jobs[driver->children[rank]];
        if (job->cap != NONE || !timings[driver->children[rank]].ran_alone)
            return false;
        if (rank > 0 && waited_needlessly(&graph->jobs[driver->children[rank - 1]], job,
                                          timings[driver->children[rank]]))
            held = LEAST_HELD_BUILDERS;
        if (!job->builds || job->child_count > 0)
            continue;
        held += before != nullptr && job->inputs >= INPUTS_SEEN && could_overlap(before, job);
        before = job;
    }
    return held >= LEAST_HELD_BUILDERS;
}

/* A makefile can turn serial in ways that its text does not show, such as in a conditional. */
static void assign_unseen_caps(Graph *graph, const Timing *timings)
{
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *driver = &graph->jobs[i];
        if (!driver->schedules)
            continue;
        const Scheduler *scheduler =
            scheduler_named(graph->invocations->items[driver->invocation].tool);
        if (scheduler != nullptr && scheduler->starts_each_line &&
            is_serial_unexplained(graph, driver, timings))
            cap_jobs_of(graph, driver,
                        caps_add(graph, (Cap){CAP_UNSEEN, 1, driver->invocation, SERIAL_TARGET}));
    }
}

static void leave_cap(const Graph *graph, CapState *states, const Job *job)
{
    if (job->cap != NONE && states[job->cap].used-- == cap_at(graph, job->cap)->slots)
        states[job->cap].room_from_ns = job->end_ns;
}

static void enter_cap(const Graph *graph, CapState *states, const Job *job, Timing *timing)
{
    if (job->cap == NONE)
        return;
    CapState *state = &states[job->cap];
    int32_t slots = cap_at(graph, job->cap)->slots;
    bool was_held = state->used++ >= slots ||
                    (state->room_from_ns > 0 &&
                     job->start_ns - job->dispatch_ns - state->room_from_ns <= MOST_REFILL_NS);
    if (!was_held)
        state->timing = *timing;
    state->timing.ended_count = timing->ended_count;
    state->timing.ran_alone = timing->ran_alone && slots > 1;
    *timing = state->timing;
}

static void forget_capped_waits(const Graph *graph, Timing *timings)
{
    g_autofree CapState *states = g_new0(CapState, graph->caps->len);
    for (int32_t next = 1, ended = 0; next < (int32_t)graph->job_count; next++) {
        const Job *job = &graph->jobs[next];
        for (; graph->by_end[ended] != 0 && graph->by_end[ended] < next &&
               graph->jobs[graph->by_end[ended]].end_ns <= job->start_ns;
             ended++)
            leave_cap(graph, states, &graph->jobs[graph->by_end[ended]]);
        enter_cap(graph, states, job, &timings[next]);
    }
}

void caps_explain_waits(Graph *graph, Timing *timings)
{
    assign_unseen_caps(graph, timings);
    if (graph->caps->len > 0)
        forget_capped_waits(graph, timings);
}

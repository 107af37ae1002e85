/* Reads what the timing shows of the order of jobs: when each started, and whether a slot was free.
 * A scheduler that leaves a slot free has nothing ready. So all that it starts later needed a job
 * that was running then. */
#include "report/analysis/graph/steps.h"

#include <string.h>

#include "base/clock.h"

/* A slot counts as left free once it has been so for this long. */
constexpr int64_t LEAST_IDLE_NS = 2 * NS_PER_MS;
/* On busy cores a driver can be this late to notice that a job has ended. */
constexpr int64_t LONG_STALL_NS = 25 * NS_PER_MS;
/* Sampling misses short jobs, whose slots then look free. */
constexpr int64_t SAMPLED_IDLE_NS = 1000 * NS_PER_MS;
/* A pool that ran more jobs than its slots for this share of its full time had more slots. */
constexpr double OVERFULL_SHARE = 0.2;

typedef struct {
    int32_t used;
    int64_t changed_ns;
    int64_t free_from_ns; /* the latest stretch with a free slot; it lasts while used < slots */
    int64_t free_until_ns;
    int64_t full_ns;     /* for how long every slot was taken */
    int64_t overfull_ns; /* and more than that */
} PoolState;

/* Of a job that has jobs. */
typedef struct {
    int32_t started_count;
    Timing timing;      /* of a job that it would start now */
    int32_t running;    /* its jobs now in the pool from which it took its own slot */
    int64_t started_ns; /* when it last started a job */
    int64_t ended_ns;
} Driver;

typedef struct {
    Graph *graph;
    PoolState *pools;
    Driver *drivers; /* by job */
    Timing *timings; /* by job */
    int64_t least_idle_ns;
} TimingSweep;

/* Counts a job into its pool or, with a change of -1, out of it. */
static void change_use(TimingSweep *sweep, Job *job, int change, int64_t now_ns)
{
    if (job->pool == NONE)
        return;
    Pool *pool = &sweep->graph->pools[job->pool];
    PoolState *state = &sweep->pools[job->pool];
    state->full_ns += state->used >= pool->slots ? now_ns - state->changed_ns : 0;
    state->overfull_ns += state->used > pool->slots ? now_ns - state->changed_ns : 0;
    state->changed_ns = now_ns;
    if (change > 0)
        job->full_before_ns = state->full_ns;
    job->full_ns = state->full_ns - job->full_before_ns;

    const Job *parent = &sweep->graph->jobs[job->parent];
    /* A sub-make runs its first job in the slot that it holds itself. */
    if (parent->inner_pool == parent->pool) {
        int32_t *running = &sweep->drivers[job->parent].running;
        *running += change;
        if (*running == (change > 0))
            return;
    }
    state->used += change;
    pool->peak_jobs = MAX(pool->peak_jobs, state->used);
    if (change < 0 && state->used == pool->slots - 1)
        state->free_from_ns = now_ns;
    else if (change > 0 && state->used == pool->slots)
        state->free_until_ns = now_ns;
}

/* If its driver let a slot lie free between the end of its previous job and that of this, for how
 * long the pool has had one; or else 0. */
static int64_t left_free_ns(const TimingSweep *sweep, const Driver *driver, const Job *job)
{
    const PoolState *state = &sweep->pools[job->pool];
    bool is_free = state->used < sweep->graph->pools[job->pool].slots;
    int64_t until_ns = is_free ? job->end_ns : state->free_until_ns;
    bool was_left = until_ns > driver->ended_ns &&
                    until_ns - MAX(state->free_from_ns, driver->started_ns) > sweep->least_idle_ns;
    return was_left ? until_ns - state->free_from_ns : 0;
}

static bool has_makeflags(const Graph *graph, const Job *job)
{
    const Exec *exec = first_exec_of(graph->invocations, job->invocation);
    return exec != nullptr && exec->jobs != UNKNOWN;
}

/* Up to 4.3, make gives its MAKEFLAGS to recipes but not to $(shell), for which it stops. */
bool is_shell_call(const Graph *graph, const Job *job)
{
    return !has_makeflags(graph, job) &&
           has_makeflags(graph, job_last_child(graph, &graph->jobs[job->parent]));
}

static void end_job(TimingSweep *sweep, int32_t index)
{
    Job *job = &sweep->graph->jobs[index];
    Driver *driver = &sweep->drivers[job->parent];
    Timing *timing = &driver->timing;
    bool drained = driver->started_count == ++timing->ended_count;
    sweep->timings[index].ran_alone =
        drained && timing->ended_count == sweep->timings[index].ended_count + 1;
    int64_t free_ns = job->pool != NONE ? left_free_ns(sweep, driver, job) : 0;
    bool has_stopped = drained && is_shell_call(sweep->graph, job);
    if (has_stopped || free_ns > 0)
        timing->stall = (Stall){timing->ended_count, drained};
    if (has_stopped || free_ns > LONG_STALL_NS)
        timing->long_stall = timing->stall;
    driver->ended_ns = job->end_ns;
    change_use(sweep, job, -1, job->end_ns);
}

/* Since when the driver could have started the job. */
static int64_t startable_ns(const TimingSweep *sweep, const Driver *driver, const Job *job)
{
    const Graph *graph = sweep->graph;
    int64_t since_ns = MAX(driver->started_ns, driver->ended_ns);
    if (job->pool != NONE && graph->jobs[job->parent].schedules &&
        driver->started_count > driver->timing.ended_count)
        since_ns = MAX(since_ns, sweep->pools[job->pool].free_from_ns);
    /* When an interface came out does not show, so the job is taken to have started at once. */
    return MIN(MAX(since_ns, job->inputs_made_ns), job->start_ns);
}

static void start_job(TimingSweep *sweep, int32_t index)
{
    Job *job = &sweep->graph->jobs[index];
    if (job->child_count > 0)
        sweep->drivers[index] = (Driver){.started_ns = job->start_ns};
    if (job->parent == NONE)
        return;
    Driver *driver = &sweep->drivers[job->parent];
    sweep->timings[index] = driver->timing;
    int64_t since_ns = startable_ns(sweep, driver, job);
    const Invocation *starter = job_invocation(sweep->graph, &sweep->graph->jobs[job->parent]);
    job->dispatch_ns =
        job->start_ns - since_ns - invocation_held_between_ns(starter, since_ns, job->start_ns);
    driver->started_ns = job->start_ns;
    driver->started_count++;
    change_use(sweep, job, +1, job->start_ns);
}

static void sweep_jobs(TimingSweep *sweep)
{
    const Graph *graph = sweep->graph;
    memset(sweep->pools, 0, graph->pool_count * sizeof(PoolState));
    for (int32_t next = 0, done = 0, count = (int32_t)graph->job_count; graph->by_end[done] != 0;) {
        int32_t ending = graph->by_end[done];
        if (next < count &&
            (ending >= next || graph->jobs[next].start_ns < graph->jobs[ending].end_ns))
            start_job(sweep, next++);
        else
            end_job(sweep, graph->by_end[done++]);
    }
}

/* Returns whether a pool proved to have more slots than it was thought to. */
static bool correct_slots(Graph *graph, const PoolState *states)
{
    bool corrected = false;
    for (size_t i = 0; i < graph->pool_count; i++) {
        Pool *pool = &graph->pools[i];
        if (pool->source == SLOTS_GIVEN ||
            (double)states[i].overfull_ns <= OVERFULL_SHARE * (double)states[i].full_ns)
            continue;
        pool->slots = pool->peak_jobs;
        pool->source = SLOTS_OBSERVED;
        pool->lost_jobserver = false;
        corrected = true;
    }
    return corrected;
}

Timing *timing_measure(Graph *graph)
{
    g_autofree PoolState *pools = g_new(PoolState, graph->pool_count + 1);
    g_autofree Driver *drivers = g_new(Driver, graph->job_count);
    Timing *timings = g_new(Timing, graph->job_count);
    bool sampled = recording_is_sampled(graph->invocations->recording);
    TimingSweep sweep = {graph, pools, drivers, timings, sampled ? SAMPLED_IDLE_NS : LEAST_IDLE_NS};
    sweep_jobs(&sweep);
    if (correct_slots(graph, pools))
        sweep_jobs(&sweep);
    return timings;
}

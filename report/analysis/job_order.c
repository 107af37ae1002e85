/* Infers what each job waited for, from when it started and whether a slot was free.
 *
 * A scheduler that leaves a slot free has nothing ready. So all that it starts later needed a job
 * that was running then. Where every slot was taken, the timing tells nothing, and the three orders
 * guess differently. */
#include <string.h>

#include "recording/clock.h"
#include "report/analysis/job_passes.h"

/* A slot counts as left free once it has been so for this long, and for this many times what its
 * driver needs to start a job. */
#define LEAST_IDLE_NS (2 * NS_PER_MS)
enum { IDLE_DISPATCHES = 4 };
/* A quota stops the driver too, for up to one of its periods. */
#define QUOTA_PERIOD_NS (100 * NS_PER_MS)
/* Sampling misses short jobs, whose slots then look free. */
#define SAMPLED_IDLE_NS (1000 * NS_PER_MS)
/* A pool that ran more jobs than its slots for this share of its full time had more slots. */
#define OVERFULL_SHARE 0.2
/* An unknown program that ran this long may have made something that compilers read. */
#define LEAST_GENERATOR_NS (50 * NS_PER_MS)
/* How far through its window, at most. It leaves no bias on random graphs of several shapes. */
#define HIDDEN_NEED_SHARE 0.6

typedef struct {
    int32_t used;
    int64_t changed_ns;
    int64_t free_from_ns; /* the latest stretch with a free slot; it lasts while used < slots */
    int64_t free_until_ns;
    int64_t overfull_ns;
} PoolState;

/* Of a job that has jobs. */
typedef struct {
    int32_t *ended; /* its jobs so far, by their end */
    int32_t ended_count;
    int32_t started_count;
    int32_t in_own_slot;  /* its running jobs in the pool that it took its slot from */
    int32_t awaited;      /* the position in `ended` of the job that it last idled for, or NONE */
    bool drained;         /* nothing else was running once that one had ended */
    int32_t hidden_waits; /* how often an unknown job waited for one job among several */
    int32_t counted;      /* the last `awaited` to be considered for that */
    int32_t prepared;     /* the last to end before its first builder started */
    int32_t generator;    /* the last long job to end that is no builder */
    int32_t built;        /* the last builder to end */
    int32_t builders_left;
    bool has_built;
    bool marks_recipes; /* by their MAKEFLAGS */
    int64_t started_ns; /* when it was last done with starting a job */
    int64_t ended_ns;
    int64_t patience_ns;
} Driver;

/* The ends, as positions in Driver.ended, of which one made a job ready. */
typedef struct {
    int32_t first;
    int32_t last;
} Window;

typedef struct {
    const Profile *profile;
    JobGraph *graph;
    PoolState *pools;
    Driver *drivers;
    int32_t *driver_of; /* by job */
    Window *windows;    /* by job; empty unless nothing is known of its inputs */
} Sweep;

static const Wait NO_WAIT = {NONE, false};

static Driver *driver_above(const Sweep *sweep, const Job *job)
{
    return &sweep->drivers[sweep->driver_of[job->parent]];
}

static bool has_free_slot(const Sweep *sweep, int32_t pool)
{
    return sweep->pools[pool].used < sweep->graph->pools[pool].slots;
}

/* Counts a job into its pool or, with a change of -1, out of it. */
static void change_use(Sweep *sweep, Job *job, int change, int64_t now_ns)
{
    if (job->pool == NONE)
        return;
    Pool *pool = &sweep->graph->pools[job->pool];
    PoolState *state = &sweep->pools[job->pool];
    pool->full_ns += state->used >= pool->slots ? now_ns - state->changed_ns : 0;
    state->overfull_ns += state->used > pool->slots ? now_ns - state->changed_ns : 0;
    state->changed_ns = now_ns;
    job->full_ns = change > 0 ? -pool->full_ns : job->full_ns + pool->full_ns;

    const Job *parent = &sweep->graph->jobs[job->parent];
    if (!job_keeps_slot(parent)) {
        int32_t *lent = &driver_above(sweep, job)->in_own_slot;
        *lent += change;
        if (*lent == (change > 0))
            return;
    }
    state->used += change;
    pool->peak_jobs = MAX(pool->peak_jobs, state->used);
    if (change < 0 && state->used == pool->slots - 1)
        state->free_from_ns = now_ns;
    else if (change > 0 && state->used == pool->slots)
        state->free_until_ns = now_ns;
}

/* Whether the driver let a slot lie free, at some time since the last of its jobs ended. */
static bool left_slot_free(const Sweep *sweep, const Driver *driver, int32_t pool, int64_t now_ns)
{
    const PoolState *state = &sweep->pools[pool];
    int64_t until_ns = has_free_slot(sweep, pool) ? now_ns : state->free_until_ns;
    return until_ns > driver->ended_ns &&
           until_ns - MAX(state->free_from_ns, driver->started_ns) > driver->patience_ns;
}

/* Up to 4.3, make gives its MAKEFLAGS to recipes but not to $(shell), for which it stops. */
static bool has_makeflags(const Profile *profile, const Job *job)
{
    const Exec *exec = invocation_first_exec(profile, &profile->invocations[job->invocation]);
    return exec != NULL && exec->jobs != UNKNOWN;
}

static void end_job(Sweep *sweep, int32_t index)
{
    Job *job = &sweep->graph->jobs[index];
    if (job->parent == NONE)
        return;
    Driver *driver = driver_above(sweep, job);
    bool drained = driver->started_count == driver->ended_count + 1;
    if ((job->pool != NONE && left_slot_free(sweep, driver, job->pool, job->end_ns)) ||
        (drained && driver->marks_recipes && !has_makeflags(sweep->profile, job))) {
        driver->awaited = driver->ended_count;
        driver->drained = drained;
    }
    if (job->builds)
        driver->built = index;
    else if (job->end_ns - job->start_ns >= LEAST_GENERATOR_NS)
        driver->generator = index;
    driver->ended[driver->ended_count++] = index;
    driver->ended_ns = job->end_ns;
    change_use(sweep, job, -1, job->end_ns);
}

static int64_t end_of(const JobGraph *graph, int32_t job)
{
    return job != NONE ? graph->jobs[job].end_ns : -1;
}

/* Of a wait, and one for `job` and all before it, the one that ends later. */
static Wait with_barrier(const JobGraph *graph, Wait wait, int32_t job)
{
    return job != NONE && end_of(graph, job) >= end_of(graph, wait.job) ? (Wait){job, true} : wait;
}

static int32_t ended_at(const Driver *driver, int32_t position)
{
    return position >= 0 ? driver->ended[position] : NONE;
}

/* The latest of its driver's ends that a job with no known needs can plausibly have waited for. */
static int32_t latest_hidden_need(const JobGraph *graph, const Job *job, const Driver *driver)
{
    bool is_chore = driver->builders_left > 0 && job->end_ns - job->start_ns < LEAST_GENERATOR_NS;
    if (is_chore || (job->builds && job->child_count == 0))
        return NONE;
    /* Sub-makes that ran side by side need each other less than unknown jobs may. */
    int32_t slots = graph->pools[job->pool].slots;
    if (job->builds && slots > 1)
        return driver->awaited + (driver->ended_count - 1 - driver->awaited) / 2;
    return driver->ended_count - slots;
}

static void guess_waits(const Sweep *sweep, Job *job, Driver *driver)
{
    const JobGraph *graph = sweep->graph;
    int32_t awaited = ended_at(driver, driver->awaited);
    for (uint32_t i = 0; i < job->need_count; i++) {
        int64_t needed_ns = end_of(graph, graph->needs[job->first_need + i].job);
        if (needed_ns >= end_of(graph, awaited))
            awaited = NONE; /* its inputs explain why it started no earlier */
        if (needed_ns > job->start_ns)
            job->lead_ns = 0; /* it was waiting for an interface, and not for its driver */
    }
    job->wait[ORDER_LOOSE] = (Wait){awaited, false};

    /* Builds prepare, then compile and link, then test or package what they have linked. */
    Wait likely = {awaited, driver->drained};
    if (job->builds)
        likely = with_barrier(graph, likely, driver->prepared);
    else if (job->need_count == 0 && driver->builders_left == 0)
        likely = with_barrier(graph, likely, driver->built);
    job->wait[ORDER_LIKELY] = likely;
    if (!job->builds && job->need_count == 0) {
        sweep->windows[job - graph->jobs] = (Window){driver->awaited, driver->ended_count - 1};
        driver->hidden_waits += driver->awaited != driver->counted && !driver->drained;
        driver->counted = driver->awaited;
    }

    Wait tight = with_barrier(graph, with_barrier(graph, NO_WAIT, awaited), likely.job);
    if (job->builds)
        tight = with_barrier(graph, tight, driver->generator);
    if (job->need_count == 0)
        tight =
            with_barrier(graph, tight, ended_at(driver, latest_hidden_need(graph, job, driver)));
    job->wait[ORDER_TIGHT] = tight;
}

/* Where unknown jobs were seen to wait for one another, those that queued for a slot probably did
 * too. The more often that was seen, the later in its window each is taken to have become ready. */
static void guess_hidden_needs(const Sweep *sweep)
{
    for (size_t i = 1; i < sweep->graph->job_count; i++) {
        Job *job = &sweep->graph->jobs[i];
        const Driver *driver = driver_above(sweep, job);
        Window window = sweep->windows[i];
        double share = HIDDEN_NEED_SHARE * driver->hidden_waits / (driver->hidden_waits + 1);
        int32_t position = window.first + (int32_t)(share * (window.last - window.first));
        if (position <= window.first)
            continue;
        for (Order order = ORDER_LIKELY; order <= ORDER_TIGHT; order++)
            job->wait[order] =
                with_barrier(sweep->graph, job->wait[order], driver->ended[position]);
    }
}

static void start_job(Sweep *sweep, int32_t index)
{
    Job *job = &sweep->graph->jobs[index];
    for (Order order = 0; order < ORDER_COUNT; order++)
        job->wait[order] = NO_WAIT;
    if (job->parent == NONE)
        return;
    Driver *driver = driver_above(sweep, job);
    int32_t last_ended = ended_at(driver, driver->ended_count - 1);
    job->lead_ns = MAX(job->start_ns - MAX(driver->started_ns, driver->ended_ns), 0);
    driver->started_ns = job->start_ns;
    if (sweep->graph->jobs[job->parent].schedules) {
        if (job->builds && !driver->has_built) {
            driver->has_built = true;
            driver->prepared = last_ended;
        }
        if (driver->started_count > driver->ended_count)
            job->lead_ns = MIN(job->lead_ns, job->start_ns - sweep->pools[job->pool].free_from_ns);
        guess_waits(sweep, job, driver);
        /* vfork holds a scheduler until the exec, which is long on crowded cores. */
        const Profile *profile = sweep->profile;
        const Exec *exec = invocation_first_exec(profile, &profile->invocations[job->invocation]);
        driver->started_ns = exec != NULL ? exec->time_ns : job->start_ns;
    } else {
        for (Order order = 0; order < ORDER_COUNT; order++)
            job->wait[order] = (Wait){last_ended, true};
    }
    driver->builders_left -= job->builds;
    driver->started_count++;
    change_use(sweep, job, +1, job->start_ns);
}

static int64_t patience_ns(const Profile *profile, const Job *driver)
{
    const Recording *recording = profile->recording;
    const Usage *usage = &profile->invocations[driver->invocation].usage;
    int64_t dispatch_ns =
        (MAX(usage->cpu_ns, 0) + MAX(usage->cpu_wait_ns, 0)) / driver->child_count;
    int64_t least_ns = LEAST_IDLE_NS;
    if (strcmp(recording->run.method, "sample") == 0)
        least_ns = SAMPLED_IDLE_NS;
    else if (host_cpus(&recording->host) < (double)recording->host.allowed_cpus &&
             usage->cpu_wait_ns > usage->cpu_ns)
        least_ns = QUOTA_PERIOD_NS;
    return least_ns + IDLE_DISPATCHES * MIN(dispatch_ns, NS_PER_S);
}

static Driver *list_drivers(const JobGraph *graph, const Profile *profile, int32_t *driver_of,
                            int32_t *ended)
{
    GArray *drivers = g_array_new(FALSE, FALSE, sizeof(Driver));
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        if (job->parent != NONE) {
            Driver *above = &g_array_index(drivers, Driver, driver_of[job->parent]);
            above->builders_left += job->builds;
            above->marks_recipes = has_makeflags(profile, job);
        }
        if (job->child_count == 0)
            continue;
        Driver driver = {
            .ended = ended,
            .awaited = NONE,
            .counted = NONE,
            .prepared = NONE,
            .generator = NONE,
            .built = NONE,
            .started_ns = job->start_ns,
            .patience_ns = patience_ns(profile, job),
        };
        ended += job->child_count;
        driver_of[i] = (int32_t)drivers->len;
        g_array_append_val(drivers, driver);
    }
    return (Driver *)g_array_free(drivers, FALSE);
}

/* Returns whether a pool proved to have more slots than it was thought to. */
static bool sweep_jobs(JobGraph *graph, const Profile *profile, bool may_resize)
{
    g_autofree int32_t *driver_of = g_new(int32_t, graph->job_count);
    g_autofree int32_t *ended = g_new(int32_t, graph->job_count);
    g_autofree Driver *drivers = list_drivers(graph, profile, driver_of, ended);
    g_autofree PoolState *pools = g_new0(PoolState, graph->pool_count + 1);
    g_autofree Window *windows = g_new0(Window, graph->job_count);
    Sweep sweep = {profile, graph, pools, drivers, driver_of, windows};
    for (size_t i = 0; i < graph->pool_count; i++)
        graph->pools[i].full_ns = 0;
    for (int32_t next = 0, done = 0, count = (int32_t)graph->job_count; done < count;) {
        int32_t ending = graph->by_end[done];
        if (next < count &&
            (ending >= next || graph->jobs[next].start_ns < graph->jobs[ending].end_ns))
            start_job(&sweep, next++);
        else
            end_job(&sweep, graph->by_end[done++]);
    }
    guess_hidden_needs(&sweep);
    bool resized = false;
    for (size_t i = 0; may_resize && i < graph->pool_count; i++) {
        Pool *pool = &graph->pools[i];
        if (pool->source == SLOTS_GIVEN ||
            (double)pools[i].overfull_ns <= OVERFULL_SHARE * (double)pool->full_ns)
            continue;
        pool->slots = pool->peak_jobs;
        pool->source = SLOTS_OBSERVED;
        pool->lost_jobserver = false;
        resized = true;
    }
    return resized;
}

void jobs_infer_order(JobGraph *graph, const Profile *profile)
{
    if (sweep_jobs(graph, profile, true))
        sweep_jobs(graph, profile, false);
}

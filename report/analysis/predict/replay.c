/* A job that is ready takes a slot, sleeps, uses the disk, computes, and then runs its own jobs.
 * Those at one station share it equally, so one clock for each station tells when any of them is
 * done, and an event costs only a heap operation. */
#include "report/analysis/predict/replay.h"

#include <math.h>

#include "base/heap.h"
#include "report/analysis/graph/passes.h"
#include "report/analysis/predict/replay_plan.h"

/* vfork holds a driver for about this long, until its child has done the exec. */
constexpr double SPAWN_S = 2e-4;
/* While a job computes, a disk reads ahead and a throttle builds up credit, for about this long. */
constexpr double MOST_OVERLAP_S = 0.1;

typedef enum { STATION_SLEEP, STATION_DISK, STATION_CPU, STATION_COUNT } StationId;

typedef struct {
    Heap jobs;      /* by the reading of the clock at which each is done */
    double clock_s; /* the service that each of them has had */
    double load;
    double capacity;
} Station;

typedef struct {
    Heap ready; /* by recorded start */
    int32_t free;
} Slots;

/* A sub-make runs one job in its own slot, which it never gives up, and any more in the pool's. */
typedef struct {
    Heap ready; /* these are in the pool's too, and start from whichever has a slot first */
    int32_t running;
} SubMake;

typedef struct {
    const Replay *replay;
    const Conditions *conditions;
    Station stations[STATION_COUNT];
    Slots *pools;
    int32_t *pending;    /* signals until it starts, and then its own jobs until it ends */
    uint8_t *signalled;  /* a bit for each Signal */
    double *free_from_s; /* when a driver can start its next job */
    GArray *stirred;     /* the pools that may have a job to start */
    SubMake *sub_makes;  /* by job */
    bool *seated;        /* it has been given a slot */
    double memory_bytes;
    Heap growing;              /* jobs, by the CPU's clock at which each is full-grown */
    double growth_bytes_per_s; /* of the CPU's clock */
    double limited_s;          /* what the disk's limits demand for all the jobs so far */
    int32_t running;
    Outcome outcome;
} Simulation;

static double cpu_s_of(const Simulation *run, const Demand *demand)
{
    return ((double)demand->cpu_s + demand->dispatch_cpu_s) / run->conditions->cpu_speed;
}

static double threads_of(const Simulation *run, int32_t job)
{
    const Demand *demand = &run->replay->demands[job];
    double threads = demand->threads * (demand->scalable ? run->conditions->thread_growth : 1);
    if (demand->threads_take_slots)
        return MIN(threads, run->conditions->slots[run->replay->graph->jobs[job].pool]);
    return threads;
}

/* How long it grows for, by the CPU's clock. */
static double ramp_s_of(const Simulation *run, int32_t job)
{
    const Demand *demand = &run->replay->demands[job];
    return demand->ramp_share * cpu_s_of(run, demand) / threads_of(run, job);
}

static void start_growing(Simulation *run, int32_t job)
{
    double ramp_s = ramp_s_of(run, job);
    run->growth_bytes_per_s += run->replay->demands[job].growth_bytes / ramp_s;
    heap_push(&run->growing, run->stations[STATION_CPU].clock_s + ramp_s, job);
}

/* Memory falls only when a job ends, so the end of a ramp needs no event of its own. */
static void grow(Simulation *run, double served_s)
{
    double clock_s = run->stations[STATION_CPU].clock_s;
    run->memory_bytes += served_s * run->growth_bytes_per_s;
    while (heap_has_due(&run->growing, clock_s)) {
        double overrun_s = clock_s - run->growing.entries[0].key;
        int32_t job = heap_pop(&run->growing);
        double bytes_per_s = run->replay->demands[job].growth_bytes / ramp_s_of(run, job);
        run->memory_bytes -= overrun_s * bytes_per_s;
        run->growth_bytes_per_s -= bytes_per_s;
    }
}

/* Adds a job's load to a station or, with a sign of -1, takes it off. Returns that load. */
static double change_load(Simulation *run, StationId id, int32_t job, double sign)
{
    double load = id == STATION_CPU ? threads_of(run, job) : 1;
    run->stations[id].load += sign * load;
    return load;
}

static void visit(Simulation *run, StationId id, int32_t job, double service_s)
{
    Station *station = &run->stations[id];
    heap_push(&station->jobs, station->clock_s + service_s / change_load(run, id, job, +1), job);
}

static bool has_signalled(const Simulation *run, int32_t job, Signal signal)
{
    return run->signalled[job] & (1U << signal);
}

/* Up to the job's interface if it has one, and then the rest. */
static void compute(Simulation *run, int32_t job)
{
    const Demand *demand = &run->replay->demands[job];
    bool resumes = has_signalled(run, job, SIGNAL_OPENED);
    if (!resumes && demand->growth_bytes > 0)
        start_growing(run, job);
    double share = resumes ? 1 - demand->interface_share : demand->interface_share ?: 1;
    visit(run, STATION_CPU, job, share * cpu_s_of(run, demand));
}

static void use_disk(Simulation *run, int32_t job)
{
    const Demand *demand = &run->replay->demands[job];
    const Conditions *conditions = run->conditions;
    double limited_s = MAX(demand->disk_bytes * conditions->disk_s_per_byte,
                           demand->disk_requests * conditions->disk_s_per_request);
    run->limited_s += limited_s;
    double overlap_s = MIN(limited_s, MIN(cpu_s_of(run, demand), MOST_OVERLAP_S));
    double disk_s = demand->disk_s * conditions->disk_stall_scale + limited_s - overlap_s;
    if (disk_s > 0)
        visit(run, STATION_DISK, job, disk_s);
    else
        compute(run, job);
}

static void start(Simulation *run, int32_t index)
{
    const Demand *demand = &run->replay->demands[index];
    double *free_from_s = &run->free_from_s[MAX(run->replay->graph->jobs[index].parent, 0)];
    double now_s = run->outcome.wall_s;
    double dispatched_s = MAX(now_s, *free_from_s) + demand->dispatch_sleep_s;
    *free_from_s = dispatched_s + (demand->dispatch_cpu_s + SPAWN_S) / run->conditions->cpu_speed;
    run->memory_bytes += (double)demand->memory_bytes - demand->growth_bytes;
    run->running++;
    double sleep_s = dispatched_s - now_s + demand->sleep_s;
    if (sleep_s > 0)
        visit(run, STATION_SLEEP, index, sleep_s);
    else
        use_disk(run, index);
}

static void stir(Simulation *run, int32_t pool)
{
    GArray *stirred = run->stirred;
    if (stirred->len == 0 || g_array_index(stirred, int32_t, stirred->len - 1) != pool)
        g_array_append_val(stirred, pool);
}

/* The one beneath which a job takes its slot, perhaps through scripts; or null. */
static SubMake *sub_make_of(const Simulation *run, int32_t job)
{
    const Job *jobs = run->replay->graph->jobs;
    int32_t pool = jobs[job].pool;
    if (pool == NONE)
        return nullptr;
    for (int32_t up = jobs[job].parent; up != NONE && jobs[up].inner_pool == pool;
         up = jobs[up].parent) {
        if (jobs[up].pool != NONE)
            return jobs[up].pool == pool ? &run->sub_makes[up] : nullptr;
    }
    return nullptr;
}

static bool has_ready(const Simulation *run, Heap *ready)
{
    while (ready->count > 0 && run->seated[ready->entries[0].index])
        heap_pop(ready);
    return ready->count > 0;
}

static void seat_next(Simulation *run, Heap *ready)
{
    int32_t job = heap_pop(ready);
    SubMake *sub_make = sub_make_of(run, job);
    if (sub_make != nullptr)
        sub_make->running++;
    run->seated[job] = true;
    start(run, job);
}

static void fill_own_slot(Simulation *run, SubMake *sub_make)
{
    if (sub_make->running == 0 && has_ready(run, &sub_make->ready))
        seat_next(run, &sub_make->ready);
}

static void fill_slots(Simulation *run)
{
    for (size_t i = 0; i < run->stirred->len; i++) {
        Slots *slots = &run->pools[g_array_index(run->stirred, int32_t, i)];
        for (; slots->free > 0 && has_ready(run, &slots->ready); slots->free--)
            seat_next(run, &slots->ready);
        run->outcome.short_of_slots |= has_ready(run, &slots->ready);
    }
    g_array_set_size(run->stirred, 0);
}

static void free_slot(Simulation *run, int32_t job)
{
    int32_t pool = run->replay->graph->jobs[job].pool;
    SubMake *sub_make = sub_make_of(run, job);
    if (sub_make != nullptr && --sub_make->running == 0) {
        fill_own_slot(run, sub_make);
    } else if (pool != NONE) {
        run->pools[pool].free++;
        stir(run, pool);
    }
}

static void raise_signal(Simulation *run, int32_t job, Signal signal)
{
    const Replay *replay = run->replay;
    const uint32_t *first = &replay->first_waiter[(size_t)job * SIGNAL_COUNT + signal];
    run->signalled[job] |= 1U << signal;
    for (uint32_t i = first[0]; i < first[1]; i++) {
        int32_t waiter = replay->waiters[i];
        if (--run->pending[waiter] > 0)
            continue;
        int32_t pool = replay->graph->jobs[waiter].pool;
        if (pool == NONE) {
            start(run, waiter);
        } else {
            heap_push(&run->pools[pool].ready, waiter, waiter);
            stir(run, pool);
        }
        SubMake *sub_make = sub_make_of(run, waiter);
        if (sub_make != nullptr) {
            heap_push(&sub_make->ready, waiter, waiter);
            fill_own_slot(run, sub_make);
        }
    }
}

/* Ends a job, and each driver above whose last job that was. */
static void end(Simulation *run, int32_t index)
{
    const Replay *replay = run->replay;
    do {
        const Job *job = &replay->graph->jobs[index];
        run->memory_bytes -= replay->demands[index].memory_bytes;
        if (!job_keeps_slot(job))
            heap_clear(&run->sub_makes[index].ready);
        raise_signal(run, index, SIGNAL_ENDED);
        if (job->ended_before == NONE || has_signalled(run, job->ended_before, SIGNAL_ALL_ENDED)) {
            for (int32_t next = index; next != NONE && has_signalled(run, next, SIGNAL_ENDED);
                 next = replay->ended_after[next])
                raise_signal(run, next, SIGNAL_ALL_ENDED);
        }
        free_slot(run, index);
        index = job->parent;
    } while (index != NONE && --run->pending[index] == 0);
}

static void finish_own_work(Simulation *run, int32_t index)
{
    const Job *job = &run->replay->graph->jobs[index];
    if (run->replay->demands[index].interface_share > 0 &&
        !has_signalled(run, index, SIGNAL_OPENED)) {
        raise_signal(run, index, SIGNAL_OPENED);
        compute(run, index);
    } else if (job->child_count == 0) {
        run->running--;
        end(run, index);
    } else {
        run->running--;
        run->pending[index] = job->child_count;
        raise_signal(run, index, SIGNAL_OPENED);
    }
    fill_slots(run);
}

/* Lets time pass until a job is done at some station. Returns STATION_COUNT once all are empty. */
static StationId advance(Simulation *run)
{
    StationId next = STATION_COUNT;
    double step_s = INFINITY, rates[STATION_COUNT] = {};
    for (StationId id = 0; id < STATION_COUNT; id++) {
        const Station *station = &run->stations[id];
        if (station->jobs.count == 0)
            continue;
        rates[id] = station->load > station->capacity ? station->capacity / station->load : 1;
        double until_s = MAX(station->jobs.entries[0].key - station->clock_s, 0) / rates[id];
        if (next == STATION_COUNT || until_s < step_s) {
            step_s = until_s;
            next = id;
        }
    }
    if (next == STATION_COUNT)
        return next;
    for (StationId id = 0; id < STATION_COUNT; id++)
        run->stations[id].clock_s += step_s * rates[id];
    grow(run, step_s * rates[STATION_CPU]);
    Outcome *outcome = &run->outcome;
    outcome->wall_s += step_s;
    double usable_cpus = MIN(run->conditions->cpus, run->running);
    outcome->computing_s += step_s * MIN(run->stations[STATION_CPU].load / usable_cpus, 1);
    outcome->peak_jobs = MAX(outcome->peak_jobs, run->running);
    outcome->peak_memory_bytes = MAX(outcome->peak_memory_bytes, run->memory_bytes);
    outcome->shortage_byte_s += step_s * MAX(run->memory_bytes - run->conditions->memory_bytes, 0);
    return next;
}

Outcome replay_run(const Replay *replay, const Conditions *conditions)
{
    const Graph *graph = replay->graph;
    g_autofree Slots *pools = g_new0(Slots, graph->pool_count + 1);
    g_autofree int32_t *pending =
        g_memdup2(replay->wait_counts, graph->job_count * sizeof(int32_t));
    g_autofree uint8_t *signalled = g_new0(uint8_t, graph->job_count);
    g_autofree double *free_from_s = g_new0(double, graph->job_count);
    g_autoptr(GArray) stirred = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_autofree SubMake *sub_makes = g_new0(SubMake, graph->job_count);
    g_autofree bool *seated = g_new0(bool, graph->job_count);
    Simulation run = {
        replay,
        conditions,
        {{.capacity = INFINITY}, {.capacity = 1}, {.capacity = conditions->cpus}},
        pools,
        pending,
        signalled,
        free_from_s,
        .stirred = stirred,
        .sub_makes = sub_makes,
        .seated = seated,
    };
    for (size_t i = 0; i < graph->pool_count; i++)
        pools[i].free = conditions->slots[i];

    start(&run, 0);
    for (StationId id; (id = advance(&run)) != STATION_COUNT;) {
        int32_t job = heap_pop(&run.stations[id].jobs);
        change_load(&run, id, job, -1);
        if (id == STATION_SLEEP)
            use_disk(&run, job);
        else if (id == STATION_DISK)
            compute(&run, job);
        else
            finish_own_work(&run, job);
    }

    for (StationId id = 0; id < STATION_COUNT; id++)
        heap_clear(&run.stations[id].jobs);
    for (size_t i = 0; i < graph->pool_count; i++)
        heap_clear(&pools[i].ready);
    heap_clear(&run.growing);
    run.outcome.wall_s = fmax(run.outcome.wall_s, run.limited_s);
    return run.outcome;
}

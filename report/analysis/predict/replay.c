/* A job that is ready takes a slot, sleeps, uses the disk, computes, and then runs its own jobs.
 * Those that use one resource share it equally, so one clock for each resource tells when any of
 * them is done, and an event costs only a heap operation. */
#include "report/analysis/predict/replay.h"

#include <math.h>

#include "base/heap.h"

/* vfork holds a driver for about this long, until its child has done the exec. */
constexpr double SPAWN_S = 2e-4;
/* While a job computes, a disk reads ahead and a throttle builds up credit, for about this long. */
constexpr double MOST_OVERLAP_S = 0.1;

typedef enum { RESOURCE_SLEEP, RESOURCE_DISK, RESOURCE_CPU, RESOURCE_COUNT } ResourceId;

typedef struct {
    Heap jobs;      /* by the time on the clock at which each is done */
    double clock_s; /* the service that each of them has had */
    double load;
    double capacity;
} Resource;

typedef struct {
    Heap ready; /* by recorded start */
    int32_t free;
} Slots;

typedef struct {
    int32_t met_count; /* of the events that it waits for */
    uint8_t events;    /* a bit for each JobEvent of its own so far */
    bool has_slot;
} JobState;

/* Of a job that has jobs. */
typedef struct {
    double free_from_s; /* when it can start its next one */
    int32_t ended_count;
    /* A sub-make runs one job in its own slot, which it never gives up, and more in the pool's. Its
     * ready jobs are in the pool's heap too, and start from whichever has a slot first. */
    Heap ready;
    int32_t running;
} DriverState;

typedef struct {
    const ReplayPlan *plan;
    const Job *jobs;
    const Demand *demands;
    const ReplaySettings *settings;
    Resource resources[RESOURCE_COUNT];
    Slots *pools;
    JobState *states;
    DriverState *drivers;  /* by job */
    GArray *pools_to_fill; /* those that may have a job to start */
    double memory_bytes;
    Heap growing;              /* jobs, by the CPU's clock at which each is full-grown */
    double growth_bytes_per_s; /* of the CPU's clock */
    double limited_s;          /* what the disk's limits demand for all the jobs so far */
    int32_t running;
    ReplayResult result;
} Simulation;

static double cpu_s_of(const Simulation *run, const Demand *demand)
{
    return ((double)demand->cpu_s + demand->dispatch_cpu_s) / run->settings->cpu_speed;
}

static double threads_of(const Simulation *run, int32_t job)
{
    const Demand *demand = &run->demands[job];
    double threads = demand->threads * (demand->scalable ? run->settings->thread_growth : 1);
    if (demand->threads_take_slots)
        return MIN(threads, run->settings->slots[run->jobs[job].pool]);
    return threads;
}

/* How long it grows for, by the CPU's clock. */
static double ramp_s_of(const Simulation *run, int32_t job)
{
    const Demand *demand = &run->demands[job];
    return demand->ramp_share * cpu_s_of(run, demand) / threads_of(run, job);
}

static void start_growing(Simulation *run, int32_t job)
{
    double ramp_s = ramp_s_of(run, job);
    run->growth_bytes_per_s += run->demands[job].growth_bytes / ramp_s;
    heap_push(&run->growing, run->resources[RESOURCE_CPU].clock_s + ramp_s, job);
}

/* Memory falls only when a job ends, so the end of a ramp needs no event of its own. */
static void grow(Simulation *run, double served_s)
{
    double clock_s = run->resources[RESOURCE_CPU].clock_s;
    run->memory_bytes += served_s * run->growth_bytes_per_s;
    while (heap_has_due(&run->growing, clock_s)) {
        double overrun_s = clock_s - run->growing.entries[0].key;
        int32_t job = heap_pop(&run->growing);
        double bytes_per_s = run->demands[job].growth_bytes / ramp_s_of(run, job);
        run->memory_bytes -= overrun_s * bytes_per_s;
        run->growth_bytes_per_s -= bytes_per_s;
    }
}

/* Adds a job's load to a resource or, with a sign of -1, takes it off. Returns that load. */
static double change_load(Simulation *run, ResourceId id, int32_t job, double sign)
{
    double load = id == RESOURCE_CPU ? threads_of(run, job) : 1;
    run->resources[id].load += sign * load;
    return load;
}

static void use_resource(Simulation *run, ResourceId id, int32_t job, double service_s)
{
    Resource *resource = &run->resources[id];
    heap_push(&resource->jobs, resource->clock_s + service_s / change_load(run, id, job, +1), job);
}

static bool has_happened(const Simulation *run, int32_t job, JobEvent event)
{
    return run->states[job].events & (1U << event);
}

/* Up to the job's interface if it has one, and then the rest. */
static void compute(Simulation *run, int32_t job)
{
    const Demand *demand = &run->demands[job];
    bool resumes = has_happened(run, job, JOB_OPENED);
    if (!resumes && demand->growth_bytes > 0)
        start_growing(run, job);
    double share = resumes ? 1 - demand->interface_share : demand->interface_share ?: 1;
    use_resource(run, RESOURCE_CPU, job, share * cpu_s_of(run, demand));
}

static void use_disk(Simulation *run, int32_t job)
{
    const Demand *demand = &run->demands[job];
    const ReplaySettings *settings = run->settings;
    double limited_s = MAX(demand->disk_bytes * settings->disk_s_per_byte,
                           demand->disk_requests * settings->disk_s_per_request);
    run->limited_s += limited_s;
    double overlap_s = MIN(limited_s, MIN(cpu_s_of(run, demand), MOST_OVERLAP_S));
    double disk_s = demand->disk_s * settings->disk_stall_scale + limited_s - overlap_s;
    if (disk_s > 0)
        use_resource(run, RESOURCE_DISK, job, disk_s);
    else
        compute(run, job);
}

static void start(Simulation *run, int32_t index)
{
    const Demand *demand = &run->demands[index];
    double *free_from_s = &run->drivers[MAX(run->jobs[index].parent, 0)].free_from_s;
    double now_s = run->result.wall_s;
    double dispatched_s = MAX(now_s, *free_from_s) + demand->dispatch_sleep_s;
    *free_from_s = dispatched_s + (demand->dispatch_cpu_s + SPAWN_S) / run->settings->cpu_speed;
    run->memory_bytes += (double)demand->memory_bytes - demand->growth_bytes;
    run->running++;
    double sleep_s = dispatched_s - now_s + demand->sleep_s;
    if (sleep_s > 0)
        use_resource(run, RESOURCE_SLEEP, index, sleep_s);
    else
        use_disk(run, index);
}

static void mark_for_filling(Simulation *run, int32_t pool)
{
    GArray *marked = run->pools_to_fill;
    if (marked->len == 0 || g_array_index(marked, int32_t, marked->len - 1) != pool)
        g_array_append_val(marked, pool);
}

/* The one beneath which a job takes its slot, perhaps through scripts; or null. */
static DriverState *sub_make_of(const Simulation *run, int32_t job)
{
    const Job *jobs = run->jobs;
    int32_t pool = jobs[job].pool;
    if (pool == NONE)
        return nullptr;
    for (int32_t up = jobs[job].parent; up != NONE && jobs[up].inner_pool == pool;
         up = jobs[up].parent) {
        if (jobs[up].pool != NONE)
            return jobs[up].pool == pool ? &run->drivers[up] : nullptr;
    }
    return nullptr;
}

static bool has_ready(const Simulation *run, Heap *ready)
{
    while (ready->count > 0 && run->states[ready->entries[0].index].has_slot)
        heap_pop(ready);
    return ready->count > 0;
}

static void start_next(Simulation *run, Heap *ready)
{
    int32_t job = heap_pop(ready);
    DriverState *sub_make = sub_make_of(run, job);
    if (sub_make != nullptr)
        sub_make->running++;
    run->states[job].has_slot = true;
    start(run, job);
}

static void fill_own_slot(Simulation *run, DriverState *sub_make)
{
    if (sub_make->running == 0 && has_ready(run, &sub_make->ready))
        start_next(run, &sub_make->ready);
}

static void fill_slots(Simulation *run)
{
    for (size_t i = 0; i < run->pools_to_fill->len; i++) {
        Slots *slots = &run->pools[g_array_index(run->pools_to_fill, int32_t, i)];
        for (; slots->free > 0 && has_ready(run, &slots->ready); slots->free--)
            start_next(run, &slots->ready);
        run->result.short_of_slots |= has_ready(run, &slots->ready);
    }
    g_array_set_size(run->pools_to_fill, 0);
}

static void free_slot(Simulation *run, int32_t job)
{
    int32_t pool = run->jobs[job].pool;
    DriverState *sub_make = sub_make_of(run, job);
    if (sub_make != nullptr && --sub_make->running == 0) {
        fill_own_slot(run, sub_make);
    } else if (pool != NONE) {
        run->pools[pool].free++;
        mark_for_filling(run, pool);
    }
}

static void announce(Simulation *run, int32_t job, JobEvent event)
{
    const ReplayPlan *plan = run->plan;
    run->states[job].events |= 1U << event;
    for (uint32_t i = plan->first_waiter[job][event]; i != 0; i = plan->waiters[i].next) {
        int32_t waiter = plan->waiters[i].job;
        if (++run->states[waiter].met_count < plan->wait_counts[waiter])
            continue;
        int32_t pool = run->jobs[waiter].pool;
        if (pool == NONE) {
            start(run, waiter);
        } else {
            heap_push(&run->pools[pool].ready, waiter, waiter);
            mark_for_filling(run, pool);
        }
        DriverState *sub_make = sub_make_of(run, waiter);
        if (sub_make != nullptr) {
            heap_push(&sub_make->ready, waiter, waiter);
            fill_own_slot(run, sub_make);
        }
    }
}

/* Ends a job, and each driver above whose last job that was. */
static void end(Simulation *run, int32_t index)
{
    do {
        const Job *job = &run->jobs[index];
        run->memory_bytes -= run->demands[index].memory_bytes;
        if (job->child_count > 0)
            heap_clear(&run->drivers[index].ready);
        announce(run, index, JOB_ENDED);
        if (job->ended_before == NONE ||
            has_happened(run, job->ended_before, JOB_AND_EARLIER_ENDED)) {
            for (int32_t next = index; next != NONE && has_happened(run, next, JOB_ENDED);
                 next = run->plan->ended_after[next])
                announce(run, next, JOB_AND_EARLIER_ENDED);
        }
        free_slot(run, index);
        index = job->parent;
    } while (index != NONE && ++run->drivers[index].ended_count == run->jobs[index].child_count);
}

static void finish_own_work(Simulation *run, int32_t index)
{
    const Job *job = &run->jobs[index];
    if (run->demands[index].interface_share > 0 && !has_happened(run, index, JOB_OPENED)) {
        announce(run, index, JOB_OPENED);
        compute(run, index);
    } else if (job->child_count == 0) {
        run->running--;
        end(run, index);
    } else {
        run->running--;
        announce(run, index, JOB_OPENED);
    }
    fill_slots(run);
}

/* Lets time pass until a job is done with some resource. Returns RESOURCE_COUNT once all are empty.
 */
static ResourceId advance(Simulation *run)
{
    ResourceId next = RESOURCE_COUNT;
    double step_s = INFINITY, rates[RESOURCE_COUNT] = {};
    for (ResourceId id = 0; id < RESOURCE_COUNT; id++) {
        const Resource *resource = &run->resources[id];
        if (resource->jobs.count == 0)
            continue;
        rates[id] = resource->load > resource->capacity ? resource->capacity / resource->load : 1;
        double until_s = MAX(resource->jobs.entries[0].key - resource->clock_s, 0) / rates[id];
        if (next == RESOURCE_COUNT || until_s < step_s) {
            step_s = until_s;
            next = id;
        }
    }
    if (next == RESOURCE_COUNT)
        return next;
    for (ResourceId id = 0; id < RESOURCE_COUNT; id++)
        run->resources[id].clock_s += step_s * rates[id];
    grow(run, step_s * rates[RESOURCE_CPU]);
    ReplayResult *result = &run->result;
    result->wall_s += step_s;
    double usable_cpus = MIN(run->settings->cpus, run->running);
    result->computing_s += step_s * MIN(run->resources[RESOURCE_CPU].load / usable_cpus, 1);
    result->peak_jobs = MAX(result->peak_jobs, run->running);
    result->peak_memory_bytes = MAX(result->peak_memory_bytes, run->memory_bytes);
    result->shortage_byte_s += step_s * MAX(run->memory_bytes - run->settings->memory_bytes, 0);
    return next;
}

ReplayResult replay_run(const ReplayPlan *plan, const Demand *demands,
                        const ReplaySettings *settings)
{
    const Graph *graph = plan->graph;
    g_autofree Slots *pools = g_new0(Slots, graph->pool_count + 1);
    g_autofree JobState *states = g_new0(JobState, graph->job_count);
    g_autofree DriverState *drivers = g_new0(DriverState, graph->job_count);
    g_autoptr(GArray) pools_to_fill = g_array_new(false, false, sizeof(int32_t));
    Simulation run = {plan,
                      graph->jobs,
                      demands,
                      settings,
                      {{.capacity = INFINITY}, {.capacity = 1}, {.capacity = settings->cpus}},
                      pools,
                      states,
                      drivers,
                      .pools_to_fill = pools_to_fill};
    for (size_t i = 0; i < graph->pool_count; i++)
        pools[i].free = settings->slots[i];

    start(&run, 0);
    for (ResourceId id; (id = advance(&run)) != RESOURCE_COUNT;) {
        int32_t job = heap_pop(&run.resources[id].jobs);
        change_load(&run, id, job, -1);
        if (id == RESOURCE_SLEEP)
            use_disk(&run, job);
        else if (id == RESOURCE_DISK)
            compute(&run, job);
        else
            finish_own_work(&run, job);
    }

    for (ResourceId id = 0; id < RESOURCE_COUNT; id++)
        heap_clear(&run.resources[id].jobs);
    for (size_t i = 0; i < graph->pool_count; i++)
        heap_clear(&pools[i].ready);
    heap_clear(&run.growing);
    run.result.wall_s = fmax(run.result.wall_s, run.limited_s);
    return run.result;
}

/* A job that is ready takes a slot, sleeps, uses the disk, computes, and then runs its own jobs.
 * One that needs a lock sleeps and computes twice: first without it, and then with it.
 * So does one whose interface others wait for: before that is out, and after.
 * Those that use one resource share it equally, so one clock for each resource tells when any of
 * them is done, and an event costs only a heap operation. */
#include "report/analysis/predict/replay.h"

#include <math.h>

#include "base/heap.h"
#include "report/analysis/predict/memory_timeline.h"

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
} Slots; /* of a pool or a cap */

typedef struct {
    int32_t unmet_edges;
    float computed_share; /* of its CPU time, once it leaves the CPU again */
    int32_t span;
    bool has_started;
    bool has_lock;
    bool has_ended;
} JobState;

/* Of a job that has jobs. */
typedef struct {
    double free_from_s;  /* when it can start its next one */
    int32_t ended_count; /* of its children, up to the first that has not */
    /* A sub-make runs one job in its own slot, which it never gives up, and more in the pool's. Its
     * ready jobs are in the pool's heap too, and start from whichever has a slot first. */
    Heap ready;
    int32_t running;
} DriverState;

typedef struct {
    const Graph *graph;
    const Demand *demands;
    const ReplaySettings *settings;
    Resource resources[RESOURCE_COUNT];
    Slots *pools;
    Slots *caps;
    JobState *states;
    DriverState *drivers; /* by job */
    double progress_s;    /* a clock that slows down as jobs take turns on the cores */
    JobSpan *spans;       /* of the jobs that have started */
    int32_t span_count;
    double limited_s; /* what the disk's limits demand for all the jobs so far */
    int32_t running;
    ReplayResult result;
} Simulation;

static double cpu_s_of(const Simulation *run, const Demand *demand)
{
    return ((double)demand->cpu_s + demand->dispatch_cpu_s) / run->settings->machine.cpu_speed;
}

static double threads_of(const Simulation *run, int32_t job)
{
    const Demand *demand = &run->demands[job];
    double threads = demand->threads * (demand->scalable ? run->settings->thread_growth : 1);
    if (demand->threads_take_slots)
        return MIN(threads, run->settings->slots[run->graph->jobs[job].pool]);
    return threads;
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

/* The share of its work that a job does before it asks for its lock. */
static float unlocked_share(const Simulation *run, int32_t job)
{
    return 1 - run->graph->jobs[job].locked_share;
}

/* The share of its sleep that a job has before it first computes. */
static float first_sleep_share(const Simulation *run, int32_t job)
{
    return MIN(unlocked_share(run, job), run->demands[job].interface_share ?: 1);
}

/* Takes one of a cap's slots, or else queues the job for one. */
static bool take_cap(Simulation *run, int32_t cap, int32_t job, double turn)
{
    if (run->caps[cap].free == 0) {
        heap_push(&run->caps[cap].ready, turn, job);
        return false;
    }
    run->caps[cap].free--;
    return true;
}

/* Frees one of a cap's slots, unless a job waits for it. Returns that job, or NONE. */
static int32_t pass_cap_on(Simulation *run, int32_t cap)
{
    if (cap == NONE)
        return NONE;
    if (run->caps[cap].ready.count > 0)
        return heap_pop(&run->caps[cap].ready);
    run->caps[cap].free++;
    return NONE;
}

static void enter_lock(Simulation *run, int32_t job)
{
    run->states[job].has_lock = true;
    use_resource(run, RESOURCE_SLEEP, job,
                 run->demands[job].sleep_s * run->graph->jobs[job].locked_share);
}

/* Until the job has written its interface, needs its lock or is done, whichever comes next. */
static void compute(Simulation *run, int32_t job)
{
    const Demand *demand = &run->demands[job];
    float from = run->states[job].computed_share;
    float until = run->states[job].has_lock ? 1 : unlocked_share(run, job);
    if (from == until) {
        if (take_cap(run, run->graph->jobs[job].lock, job, run->result.wall_s))
            enter_lock(run, job);
        return;
    }
    if (demand->interface_share > from)
        until = MIN(until, demand->interface_share);
    run->states[job].computed_share = until;
    use_resource(run, RESOURCE_CPU, job, ((double)until - from) * cpu_s_of(run, demand));
}

static void use_disk(Simulation *run, int32_t job)
{
    const Demand *demand = &run->demands[job];
    const Disk *disk = &run->settings->machine.disk;
    bool has_limits = disk->bytes_per_s > 0 || disk->iops > 0;
    double stall_s =
        has_limits ? 0 : demand->disk_s * run->settings->disk_stall_scale / (disk->speedup ?: 1);
    double limited_s = MAX(disk->bytes_per_s > 0 ? demand->disk_bytes / disk->bytes_per_s : 0,
                           disk->iops > 0 ? demand->disk_requests / disk->iops : 0);
    run->limited_s += limited_s;
    double overlap_s = MIN(limited_s, MIN(cpu_s_of(run, demand), MOST_OVERLAP_S));
    double disk_s = stall_s + limited_s - overlap_s;
    if (disk_s > 0)
        use_resource(run, RESOURCE_DISK, job, disk_s);
    else
        compute(run, job);
}

static void start(Simulation *run, int32_t index)
{
    const Demand *demand = &run->demands[index];
    double *free_from_s = &run->drivers[MAX(run->graph->jobs[index].parent, 0)].free_from_s;
    double now_s = run->result.wall_s;
    double dispatched_s = MAX(now_s, *free_from_s) + demand->dispatch_sleep_s;
    *free_from_s =
        dispatched_s + (demand->dispatch_cpu_s + SPAWN_S) / run->settings->machine.cpu_speed;
    run->states[index].span = run->span_count;
    run->spans[run->span_count++] = (JobSpan){index, run->progress_s, .end_s = run->progress_s};
    run->running++;
    run->states[index].has_started = true;
    double sleep_s = dispatched_s - now_s + demand->sleep_s * first_sleep_share(run, index);
    if (sleep_s > 0)
        use_resource(run, RESOURCE_SLEEP, index, sleep_s);
    else
        use_disk(run, index);
}

/* The sub-make beneath which a driver's jobs take their slots, perhaps through scripts; or null. */
static DriverState *sub_make_above(const Simulation *run, int32_t driver)
{
    const Job *jobs = run->graph->jobs;
    int32_t pool = jobs[driver].inner_pool;
    for (int32_t up = driver; up != NONE && jobs[up].inner_pool == pool; up = jobs[up].parent) {
        if (jobs[up].pool != NONE)
            return jobs[up].pool == pool ? &run->drivers[up] : nullptr;
    }
    return nullptr;
}

static bool take_slot(Simulation *run, const Job *job)
{
    DriverState *sub_make = sub_make_above(run, job->parent);
    bool needs_pool = sub_make == nullptr || sub_make->running > 0;
    if (needs_pool && run->pools[job->pool].free == 0)
        return false;
    run->pools[job->pool].free -= needs_pool;
    if (sub_make != nullptr)
        sub_make->running++;
    return true;
}

static void free_slot(Simulation *run, const Job *job)
{
    DriverState *sub_make = sub_make_above(run, job->parent);
    if (sub_make == nullptr || --sub_make->running > 0)
        run->pools[job->pool].free++;
}

static void start_ready(Simulation *run, Heap *ready)
{
    for (; ready->count > 0; heap_pop(ready)) {
        int32_t job = ready->entries[0].index;
        if (run->states[job].has_started)
            continue;
        if (!take_slot(run, &run->graph->jobs[job])) {
            run->result.short_of_slots = true;
            return;
        }
        start(run, job);
    }
}

/* After one of the driver's jobs has become ready or ended. */
static void fill_slots(Simulation *run, int32_t driver)
{
    int32_t pool = run->graph->jobs[driver].inner_pool;
    if (pool == NONE)
        return;
    start_ready(run, &run->pools[pool].ready);
    DriverState *sub_make = sub_make_above(run, driver);
    if (sub_make != nullptr)
        start_ready(run, &sub_make->ready);
}

static void queue_for_slot(Simulation *run, int32_t index)
{
    const Job *job = &run->graph->jobs[index];
    if (job->pool == NONE) {
        start(run, index);
        return;
    }
    double turn = run->demands[index].starts_first ? -1 : index;
    heap_push(&run->pools[job->pool].ready, turn, index);
    DriverState *sub_make = sub_make_above(run, job->parent);
    if (sub_make != nullptr)
        heap_push(&sub_make->ready, turn, index);
}

static void make_ready(Simulation *run, int32_t job)
{
    int32_t cap = run->graph->jobs[job].cap;
    if (cap == NONE || take_cap(run, cap, job, job))
        queue_for_slot(run, job);
}

static void leave_caps(Simulation *run, const Job *job)
{
    int32_t next = pass_cap_on(run, job->cap);
    if (next != NONE)
        queue_for_slot(run, next);
    next = pass_cap_on(run, job->lock);
    if (next != NONE)
        enter_lock(run, next);
}

static void announce(Simulation *run, int32_t job, JobEvent event)
{
    const Graph *graph = run->graph;
    for (const Edge *edge = edge_at(graph, graph->jobs[job].first_edge); edge != nullptr;
         edge = edge_at(graph, edge->next)) {
        if (edge->event == event && edge->order <= run->settings->order &&
            --run->states[edge->waiter].unmet_edges == 0)
            make_ready(run, edge->waiter);
    }
}

/* Ends a job, and each driver above whose last job that was. */
static void end(Simulation *run, int32_t index)
{
    for (; index != 0; index = run->graph->jobs[index].parent) {
        const Job *job = &run->graph->jobs[index], *driver = &run->graph->jobs[job->parent];
        run->spans[run->states[index].span].end_s = run->progress_s;
        run->states[index].has_ended = true;
        announce(run, index, JOB_ENDED);
        int32_t *count = &run->drivers[job->parent].ended_count;
        for (; *count < driver->child_count && run->states[driver->children[*count]].has_ended;
             ++*count)
            announce(run, driver->children[*count], JOB_AND_EARLIER_ENDED);
        leave_caps(run, job);
        if (job->pool != NONE)
            free_slot(run, job);
        fill_slots(run, job->parent);
        if (*count < driver->child_count)
            return;
        heap_clear(&run->drivers[job->parent].ready);
    }
}

static void leave_cpu(Simulation *run, int32_t index)
{
    const Job *job = &run->graph->jobs[index];
    const Demand *demand = &run->demands[index];
    float share = run->states[index].computed_share;
    if (share == demand->interface_share) {
        announce(run, index, JOB_WROTE_INTERFACE);
        fill_slots(run, job->parent);
        double sleep_s = demand->sleep_s * (unlocked_share(run, index) - share);
        if (sleep_s > 0) {
            use_resource(run, RESOURCE_SLEEP, index, sleep_s);
            return;
        }
    }
    if (share < 1) {
        compute(run, index);
        return;
    }
    run->running--;
    for (int32_t i = 0; i < job->child_count; i++) {
        if (run->states[job->children[i]].unmet_edges == 0)
            make_ready(run, job->children[i]);
    }
    if (job->child_count > 0)
        fill_slots(run, index);
    else
        end(run, index);
}

/* Lets time pass until a job is done with a resource. Returns RESOURCE_COUNT if all are empty. */
static ResourceId advance(Simulation *run)
{
    ResourceId next = RESOURCE_COUNT;
    const Resource *cpu = &run->resources[RESOURCE_CPU];
    double work_rate = capacity_work(&run->settings->capacity, cpu->load);
    double step_s = INFINITY, rates[RESOURCE_COUNT] = {};
    for (ResourceId id = 0; id < RESOURCE_COUNT; id++) {
        const Resource *resource = &run->resources[id];
        if (resource->jobs.count == 0)
            continue;
        double served = id == RESOURCE_CPU ? work_rate : MIN(resource->load, resource->capacity);
        rates[id] = served / resource->load;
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
    ReplayResult *result = &run->result;
    run->progress_s += step_s * (rates[RESOURCE_CPU] ?: 1);
    result->wall_s += step_s;
    result->cpu_s += step_s * MIN(cpu->load, cpu->capacity);
    result->work_s += step_s * work_rate;
    double usable_cpus = MIN(run->settings->machine.cpus, run->running);
    result->computing_s += step_s * MIN(run->resources[RESOURCE_CPU].load / usable_cpus, 1);
    result->peak_jobs = MAX(result->peak_jobs, run->running);
    return next;
}

ReplayResult replay_run(const Graph *graph, const Demand *demands, const ReplaySettings *settings)
{
    g_autofree Slots *pools = g_new0(Slots, graph->pool_count + 1);
    g_autofree Slots *caps = g_new0(Slots, graph->caps->len + 1);
    g_autofree JobState *states = g_new0(JobState, graph->job_count);
    g_autofree DriverState *drivers = g_new0(DriverState, graph->job_count);
    g_autofree JobSpan *spans = g_new(JobSpan, graph->job_count);
    Simulation run = {graph,
                      demands,
                      settings,
                      .pools = pools,
                      .caps = caps,
                      .states = states,
                      .drivers = drivers,
                      .spans = spans,
                      .resources = {{.capacity = INFINITY},
                                    {.capacity = 1},
                                    {.capacity = settings->machine.cpus}}};
    for (size_t i = 0; i < graph->pool_count; i++)
        pools[i].free = settings->slots[i];
    for (size_t i = 0; i < graph->caps->len; i++)
        caps[i].free = settings->cap_slots[i];
    for (int32_t i = 0; i < (int32_t)graph->edges->len; i++)
        states[edge_at(graph, i)->waiter].unmet_edges +=
            edge_at(graph, i)->order <= settings->order;

    start(&run, 0);
    for (ResourceId id; (id = advance(&run)) != RESOURCE_COUNT;) {
        int32_t job = heap_pop(&run.resources[id].jobs);
        change_load(&run, id, job, -1);
        if (id == RESOURCE_CPU)
            leave_cpu(&run, job);
        else if (id == RESOURCE_SLEEP && !states[job].has_lock && states[job].computed_share == 0)
            use_disk(&run, job);
        else
            compute(&run, job);
    }

    for (ResourceId id = 0; id < RESOURCE_COUNT; id++)
        heap_clear(&run.resources[id].jobs);
    for (size_t i = 0; i < graph->pool_count; i++)
        heap_clear(&pools[i].ready);
    for (size_t i = 0; i < graph->caps->len; i++)
        heap_clear(&caps[i].ready);
    spans[0].end_s = run.progress_s;
    HeldMemory held = memory_held(spans, (size_t)run.span_count, demands, settings->memory_bytes,
                                  settings->machine.cpus > 1);
    run.result.peak_memory_bytes = held.peak_bytes;
    run.result.shortage_byte_s =
        held.shortage_byte_s * run.result.wall_s / fmax(run.progress_s, 1e-9);
    run.result.wall_s = fmax(run.result.wall_s, run.limited_s);
    return run.result;
}

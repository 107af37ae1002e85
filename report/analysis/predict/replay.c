/* A job that is ready takes a slot, waits for any governor, sleeps, uses the disk, computes, and
 * then runs its own jobs. One that needs a lock sleeps and computes twice: first without it, and
 * then with it. So does one whose interface others wait for: before that is out, and after. Those
 * that use one resource share it equally, so one clock for each resource tells when any of them is
 * done, and an event costs only a heap operation. */
#include "report/analysis/predict/replay.h"

#include <math.h>

#include "base/heap.h"
#include "report/analysis/predict/admission.h"
#include "report/analysis/predict/dispatcher.h"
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
    double free_from_s;   /* when it can start its next job */
    double dispatched_s;  /* when its own driver has got to it */
    float computed_share; /* of its CPU time, once it leaves the CPU again */
    int32_t span;
    bool has_lock;
} ReplayedJob;

typedef struct {
    const Graph *graph;
    const Demand *demands;
    const ReplaySettings *settings;
    Resource resources[RESOURCE_COUNT];
    Dispatcher *dispatcher;
    Admission *admission; /* or null */
    ReplayedJob *states;
    double progress_s; /* a clock that slows down as jobs take turns on the cores */
    JobSpan *spans;    /* of the jobs that have started */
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
    if (run->states[job].computed_share <= demand->slack_share)
        threads = demand->slack_threads;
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

static void enter_lock(void *data, int32_t job)
{
    Simulation *run = data;
    run->states[job].has_lock = true;
    use_resource(run, RESOURCE_SLEEP, job,
                 run->demands[job].sleep_s * run->graph->jobs[job].locked_share);
}

/* Until the job gains threads, has written its interface, needs its lock or is done. */
static void compute(Simulation *run, int32_t job)
{
    const Demand *demand = &run->demands[job];
    float from = run->states[job].computed_share;
    float until = run->states[job].has_lock ? 1 : unlocked_share(run, job);
    if (from == until) {
        dispatcher_ask_for_lock(run->dispatcher, job, run->result.wall_s);
        return;
    }
    if (demand->interface_share > from)
        until = MIN(until, demand->interface_share);
    if (demand->slack_share > from)
        until = MIN(until, demand->slack_share);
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

static void begin_work(void *data, int32_t index)
{
    Simulation *run = data;
    ReplayedJob *state = &run->states[index];
    state->span = run->span_count;
    run->spans[run->span_count++] = (JobSpan){index, run->progress_s, .end_s = run->progress_s};
    run->running++;
    double sleep_s = MAX(state->dispatched_s - run->result.wall_s, 0) +
                     run->demands[index].sleep_s * first_sleep_share(run, index);
    if (sleep_s > 0)
        use_resource(run, RESOURCE_SLEEP, index, sleep_s);
    else
        use_disk(run, index);
}

static void start(void *data, int32_t index)
{
    Simulation *run = data;
    const Demand *demand = &run->demands[index];
    double *free_from_s = &run->states[MAX(run->graph->jobs[index].parent, 0)].free_from_s;
    double now_s = run->result.wall_s;
    double dispatched_s = MAX(now_s, *free_from_s) + demand->dispatch_sleep_s;
    *free_from_s =
        dispatched_s + (demand->dispatch_cpu_s + SPAWN_S) / run->settings->machine.cpu_speed;
    run->states[index].dispatched_s = dispatched_s;
    if (run->admission != nullptr)
        admission_ask(run->admission, index, now_s);
    else
        begin_work(run, index);
}

static void end(void *data, int32_t job)
{
    Simulation *run = data;
    run->spans[run->states[job].span].end_s = run->progress_s;
}

static const DispatchEvents EVENTS = {start, enter_lock, end};

static void leave_cpu(Simulation *run, int32_t index)
{
    const Demand *demand = &run->demands[index];
    float share = run->states[index].computed_share;
    if (share == demand->interface_share) {
        dispatcher_note_interface(run->dispatcher, index);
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
    if (run->admission != nullptr)
        admission_note_done(run->admission, index, run->result.wall_s);
    dispatcher_note_done(run->dispatcher, index);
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
    g_autofree ReplayedJob *states = g_new0(ReplayedJob, graph->job_count);
    g_autofree JobSpan *spans = g_new(JobSpan, graph->job_count);
    Simulation run = {graph,
                      demands,
                      settings,
                      .states = states,
                      .spans = spans,
                      .resources = {{.capacity = INFINITY},
                                    {.capacity = 1},
                                    {.capacity = settings->machine.cpus}}};
    DispatchRules rules = {settings->order, settings->slots, settings->cap_slots};
    g_autoptr(Dispatcher) dispatcher = run.dispatcher =
        dispatcher_new(graph, demands, rules, &EVENTS, &run);
    AdmissionRules room = {settings->machine.cpus, settings->machine.cpu_speed,
                           settings->admitted_bytes};
    g_autoptr(Admission) admission = run.admission =
        settings->machine.governor == GOVERNOR_ON
            ? admission_new(graph, demands, room, begin_work, &run)
            : nullptr;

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
    run.result.short_of_slots = dispatcher_was_short_of_slots(dispatcher);
    spans[0].end_s = run.progress_s;
    HeldMemory held = memory_held(spans, (size_t)run.span_count, demands, settings->memory_bytes,
                                  settings->machine.cpus > 1);
    run.result.peak_memory_bytes = held.peak_bytes;
    run.result.shortage_byte_s =
        held.shortage_byte_s * run.result.wall_s / fmax(run.progress_s, 1e-9);
    run.result.wall_s = fmax(run.result.wall_s, run.limited_s);
    return run.result;
}

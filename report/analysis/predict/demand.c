/* A job's wall time is CPU time, waiting for a core, and being blocked. The replay makes its own
 * waiting for cores. Blocked time goes to paging, the disk or sleep, as the verdict saw it then. */
#include "report/analysis/predict/demand.h"

#include <math.h>

#include "base/clock.h"
#include "base/share.h"

/* A parent and its child are both runnable for a moment after each fork. Below this many runnable
 * threads on average, that is all it is. */
constexpr double LEAST_PARALLEL_THREADS = 1.25;
/* A shorter pause before a job is only its driver being woken. */
constexpr double LEAST_PAUSE_S = 0.01;
/* Spreads a driver's CPU time over jobs that it started with no pause at all. */
constexpr double LEAST_LEAD_S = 1e-4;
/* Writes go to the cache and cost nothing, unless a job stalled for this share of its life. */
constexpr double WRITE_STALL_SHARE = 0.1;
/* A compiler's system time is about this share of its user time. All the rest is paging's, in a job
 * that gave this share of its life to memory. */
constexpr double USUAL_SYSTEM_SHARE = 0.1;
constexpr double THRASHING_SHARE = 0.25;
/* So is this share of its user time, since reclaim keeps emptying the processor's caches. */
constexpr double PAGING_USER_SHARE = 0.1;
/* A job that alone kept this share of the cores busy probably took a thread for each. */
constexpr double SCALABLE_SHARE = 0.8;
/* Where no start shows it: rustc has its metadata out before it generates code. */
constexpr double INTERFACE_SHARE = 0.5;

/* How much wall time went to each bound, up to some moment. */
typedef struct {
    double memory_s;
    double disk_s;
    double waiting_s;
} Charges;

/* What a job's invocations used, without those of its own jobs. */
typedef struct {
    float cpu_s;
    float system_s;
    float cpu_wait_s;
    float read_bytes;
    float write_bytes;
    float leads_s; /* of its own jobs, and from the end of the last to its own */
    float tail_s;
} Used;

typedef struct {
    const Profile *profile;
    Charges *charges;       /* at the start of each slice */
    double unseen_cpu_rate; /* CPU time that no process was charged, per second of blocked time */
} Survey;

static Charges charges_within(Charges before, const Slice *slice, int64_t time_ns)
{
    double length_s = seconds_from_ns(MIN(time_ns, slice->end_ns) - slice->start_ns);
    const double *shares = slice->verdict.shares;
    return (Charges){before.memory_s + length_s * shares[BOUND_MEMORY],
                     before.disk_s + length_s * shares[BOUND_DISK],
                     before.waiting_s + length_s * shares[BOUND_WAITING]};
}

static Charges *accumulate_charges(const Timeline *timeline)
{
    Charges *charges = g_new0(Charges, timeline->count + 1);
    for (size_t i = 0; i < timeline->count; i++)
        charges[i + 1] = charges_within(charges[i], &timeline->slices[i], INT64_MAX);
    return charges;
}

static Charges charges_at(const Survey *survey, int64_t time_ns)
{
    const Timeline *timeline = &survey->profile->verdicts->timeline;
    const Slice *slice = &timeline->slices[slice_at(timeline, time_ns)];
    return charges_within(survey->charges[slice - timeline->slices], slice, time_ns);
}

/* The shares of `blocked_s`, which lay between two moments, that were paging and the disk. */
static Charges explain_block(const Survey *survey, double blocked_s, int64_t from_ns, int64_t to_ns)
{
    const Charges *all = &survey->charges[survey->profile->verdicts->timeline.count];
    if (blocked_s <= 0 || all->memory_s + all->disk_s <= 0)
        return (Charges){.waiting_s = fmax(blocked_s, 0)};
    Charges from = charges_at(survey, from_ns), to = charges_at(survey, to_ns);
    double memory_s = to.memory_s - from.memory_s, io_s = memory_s + to.disk_s - from.disk_s;
    if (io_s <= 0)
        return (Charges){.waiting_s = blocked_s};
    /* A stalled job idles one core of all, so the verdict charges only that share of its stall. */
    double most_s = io_s * 2 * fmax(host_cpus(&survey->profile->recording->host), 2);
    double stalled_s = fmin(blocked_s * io_s / (io_s + to.waiting_s - from.waiting_s), most_s);
    double paging_s = stalled_s * memory_s / io_s;
    return (Charges){paging_s, stalled_s - paging_s, blocked_s - stalled_s};
}

static float known_s(int64_t ns)
{
    return (float)seconds_from_ns(MAX(ns, 0));
}

/* Without the kernel's count, a job is taken to have shared the cores with a full pool. */
static float cpu_wait_s(const Profile *profile, const Invocation *invocation, const Job *job)
{
    if (invocation->usage.cpu_wait_ns != UNKNOWN)
        return known_s(invocation->usage.cpu_wait_ns);
    double rivals = job->pool != NONE ? profile->graph->pools[job->pool].peak_jobs : 1;
    double stretch = fmax(rivals / host_cpus(&profile->recording->host), 1);
    double cpu_s = known_s(invocation->usage.cpu_ns);
    double spare_s = seconds_from_ns(invocation->end_ns - invocation->start_ns) - cpu_s;
    return (float)fmax(fmin(cpu_s * (stretch - 1), spare_s), 0);
}

static Used *sum_use(const Profile *profile)
{
    const Graph *graph = profile->graph;
    Used *all = g_new0(Used, graph->job_count);
    float stolen = (float)fmin(
        share_of(profile->verdicts->timeline.steal_in_cpu_ns, profile->stages->total.cpu_ns), 1);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        int32_t job = graph->job_of_invocation[i];
        float cpu_s = known_s(invocation->usage.cpu_ns);
        all[job].cpu_s += cpu_s * (1 - stolen);
        all[job].system_s += known_s(invocation->usage.system_ns);
        all[job].cpu_wait_s += cpu_wait_s(profile, invocation, &graph->jobs[job]) + cpu_s * stolen;
        all[job].read_bytes += (float)MAX(invocation->usage.read_bytes, 0);
        all[job].write_bytes += (float)MAX(invocation->usage.write_bytes, 0);
    }
    for (size_t i = 0; i + 1 < graph->job_count; i++) {
        const Job *job = &graph->jobs[graph->by_end[i]];
        if (job->parent == NONE)
            continue;
        Used *driver = &all[job->parent];
        float tail_s = known_s(graph->jobs[job->parent].end_ns - job->end_ns);
        driver->leads_s +=
            known_s(job->dispatch_ns) + (float)LEAST_LEAD_S + tail_s - driver->tail_s;
        driver->tail_s = tail_s;
    }
    return all;
}

static double blocked_s(const Job *job, const Used *used)
{
    return seconds_from_ns(job->end_ns - job->start_ns) - used->cpu_s - used->cpu_wait_s;
}

/* Sampling misses short processes, and their parents then seem to have slept. */
static double unseen_cpu_rate(const Profile *profile, const Used *used)
{
    double total_s = 0;
    for (size_t i = 0; i < profile->graph->job_count; i++) {
        const Job *job = &profile->graph->jobs[i];
        total_s += fmax(
            job->child_count > 0 ? used[i].leads_s - used[i].cpu_s : blocked_s(job, &used[i]), 0);
    }
    return total_s > 0 ? known_s(profile->stages->unattributed_cpu_ns) / total_s : 0;
}

/* Reclaim and page faults are system time, which can outweigh the work itself. */
static double paging_cpu_s(const Survey *survey, const Job *job, const Used *used, double wall_s)
{
    if (survey->charges[survey->profile->verdicts->timeline.count].memory_s <= 0)
        return 0;
    double paging_s =
        charges_at(survey, job->end_ns).memory_s - charges_at(survey, job->start_ns).memory_s;
    double user_s = used->cpu_s - used->system_s;
    double excess_s = fmax(used->system_s - USUAL_SYSTEM_SHARE * user_s, 0);
    return (excess_s + fmin(PAGING_USER_SHARE * user_s, excess_s)) *
           fmin(paging_s / wall_s / THRASHING_SHARE, 1);
}

static void measure_leaf(const Survey *survey, const Job *job, const Used *used, Demand *demand)
{
    double wall_s = fmax(seconds_from_ns(job->end_ns - job->start_ns), 1e-9);
    double idle_s = fmax(blocked_s(job, used), 0), unseen_s = idle_s * survey->unseen_cpu_rate;
    Charges block = explain_block(survey, job->is_bystander ? 0 : idle_s - unseen_s, job->start_ns,
                                  job->end_ns);
    double cpu_s = used->cpu_s + unseen_s;
    double runnable = (cpu_s + used->cpu_wait_s) / wall_s;
    demand->cpu_s = (float)fmax(cpu_s - paging_cpu_s(survey, job, used, wall_s), 0);
    demand->threads =
        (float)fmax(runnable >= LEAST_PARALLEL_THREADS ? runnable : 1, cpu_s / wall_s);
    double cpus = host_cpus(&survey->profile->recording->host);
    demand->scalable = cpu_s / wall_s >= fmax(SCALABLE_SHARE * cpus, LEAST_PARALLEL_THREADS);
    const Scheduler *scheduler =
        job->pool != NONE ? survey->profile->graph->pools[job->pool].scheduler : nullptr;
    demand->threads_take_slots = scheduler != nullptr && scheduler->threads_take_slots;
    demand->sleep_s = (float)block.waiting_s;
    demand->disk_s += (float)block.disk_s;
    double bytes =
        used->read_bytes + (block.disk_s > WRITE_STALL_SHARE * wall_s ? used->write_bytes : 0);
    double stalled_s = block.memory_s + block.disk_s;
    demand->disk_bytes += (float)(stalled_s > 0 ? bytes * block.disk_s / stalled_s : bytes);
}

/* The part of a driver's own life that `length_s`, ending at `end_ns`, stands for. */
static Demand share_of_driver(const Survey *survey, const Used *driver, double length_s,
                              int64_t end_ns)
{
    double share = length_s / fmax(driver->leads_s, LEAST_LEAD_S);
    double idle_s = fmax(length_s - share * (driver->cpu_s + driver->cpu_wait_s), 0);
    /* Unseen jobs ran in slots, so their CPU time did not hold the driver up. */
    double unseen_s = idle_s * survey->unseen_cpu_rate;
    int64_t start_ns = MAX(end_ns - (int64_t)(length_s * NS_PER_S), 0);
    Charges block =
        explain_block(survey, idle_s >= LEAST_PAUSE_S ? idle_s - unseen_s : 0, start_ns, end_ns);
    double rest_s = idle_s < LEAST_PAUSE_S ? fmax(idle_s - unseen_s, 0) : 0;
    return (Demand){
        .cpu_s = (float)unseen_s,
        .sleep_s = (float)rest_s,
        .dispatch_cpu_s = (float)(share * driver->cpu_s),
        .dispatch_sleep_s = (float)block.waiting_s,
        .disk_s = (float)block.disk_s,
        .disk_bytes = (float)(share * driver->read_bytes),
    };
}

/* A job had its interface out by the time that the first to need it started. */
static float interface_share(const Graph *graph, const Job *job)
{
    double least = 0;
    for (const Edge *edge = edge_at(graph, job->first_edge); edge != nullptr;
         edge = edge_at(graph, edge->next)) {
        double share =
            share_of(graph->jobs[edge->waiter].start_ns - job->start_ns, job_wall_ns(job));
        if (edge->event == JOB_WROTE_INTERFACE)
            least = CLAMP(share, 0.01, least ?: INTERFACE_SHARE);
    }
    return (float)least;
}

Demand *demands_measure(const Profile *profile)
{
    const Graph *graph = profile->graph;
    g_autofree Used *used = sum_use(profile);
    g_autofree Charges *charges = accumulate_charges(&profile->verdicts->timeline);
    Survey survey = {profile, charges, unseen_cpu_rate(profile, used)};
    Demand *demands = g_new0(Demand, graph->job_count);
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        Demand *demand = &demands[i];
        Demand lead = {};
        if (job->parent != NONE)
            lead = share_of_driver(&survey, &used[job->parent],
                                   known_s(job->dispatch_ns) + LEAST_LEAD_S, job->start_ns);
        *demand = lead;
        if (job->child_count == 0) {
            measure_leaf(&survey, job, &used[i], demand);
        } else {
            Demand tail = share_of_driver(&survey, &used[i], used[i].tail_s, job->end_ns);
            demand->cpu_s = tail.cpu_s + tail.dispatch_cpu_s;
            demand->sleep_s = tail.sleep_s + tail.dispatch_sleep_s;
            demand->disk_s += tail.disk_s;
            demand->disk_bytes += tail.disk_bytes;
            demand->threads = 1;
        }
        demand->cpu_s += lead.cpu_s;
        demand->sleep_s += lead.sleep_s;
        demand->interface_share = interface_share(graph, job);
    }
    return demands;
}

/* A job's wall time is CPU time, waiting for a core, and being blocked. The replay makes its own
 * waiting for cores. Blocked time goes to paging, the disk or sleep, as the verdict saw it then. */
#include "report/analysis/predict/demand.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/share.h"
#include "report/analysis/verdict/load.h"

/* A parent and its child are both runnable for a moment after each fork. Below this many runnable
 * threads on average, that is all it is. */
constexpr double LEAST_PARALLEL_THREADS = 1.25;
/* Spreads a driver's CPU time over jobs that it started with no pause at all. */
constexpr int64_t LEAST_LEAD_NS = NS_PER_MS / 10;
/* Writes go to the cache and cost nothing, unless a job stalled for this share of its life. */
constexpr double WRITE_STALL_SHARE = 0.1;
/* A compiler's system time is about this share of its user time. All the rest is paging's, in a job
 * that gave this share of its life to memory. */
constexpr double SYSTEM_PER_USER_TIME = 0.1;
constexpr double THRASHING_SHARE = 0.25;
/* So is this share of its user time, since reclaim keeps emptying the processor's caches. */
constexpr double PAGING_USER_SHARE = 0.1;
/* A job that alone kept this share of the cores busy probably took a thread for each. */
constexpr double SCALABLE_SHARE = 0.8;
/* An interface takes at least this share of its job, since 0 stands for none. */
constexpr double LEAST_INTERFACE_SHARE = 0.01;
/* While the tracer queues, the process that woke it is stopped, and soon another. */
constexpr float STOPPED_PER_TRACER_WAIT = 2;

/* Over a stretch of the timeline. The first three are the wall time that the verdict gave to the
 * bounds under which a job is blocked. */
typedef struct {
    double memory_s;
    double disk_s;
    double waiting_s;
    double idle_cpu_s; /* CPU time that no program used */
} SliceSums;

/* What a job's invocations used, without those of its own jobs. */
typedef struct {
    float wall_s; /* for a driver, what it took to start its jobs and to end */
    float cpu_s;
    float system_s;
    float cpu_wait_s;
    float read_bytes;
    float write_bytes;
} Used;

typedef struct {
    const Profile *profile;
    SliceSums *before;      /* the sums up to each slice, and then over all */
    double unseen_cpu_rate; /* CPU time that no process was charged, per second of blocked time */
} Survey;

static SliceSums sums_until(const Survey *survey, size_t index, int64_t time_ns)
{
    const Slice *slice = &survey->profile->verdicts->timeline.slices[index];
    double length_s = seconds_from_ns(MIN(time_ns, slice->end_ns) - slice->start_ns);
    SliceSums sum = survey->before[index];
    int64_t whole_ns = slice->end_ns - slice->start_ns;
    /* Jobs sleep, and do not page, whether or not others are held meanwhile. */
    sum.memory_s +=
        length_s *
        fmax(slice->verdict.shares[BOUND_MEMORY] - share_of(slice->lost.held_ns, whole_ns), 0);
    sum.disk_s += length_s * slice->verdict.shares[BOUND_DISK];
    sum.waiting_s += length_s * (slice->verdict.shares[BOUND_WAITING] +
                                 share_of(slice->held_asleep_ns, whole_ns));
    double free_cores = host_cpus(&survey->profile->recording->host) - fmax(slice->others_cores, 0);
    sum.idle_cpu_s += length_s * fmax(free_cores - share_of(slice->cpu_ns, whole_ns), 0);
    return sum;
}

static SliceSums sums_between(const Survey *survey, int64_t from_ns, int64_t to_ns)
{
    const Timeline *timeline = &survey->profile->verdicts->timeline;
    SliceSums from = sums_until(survey, slice_at(timeline, from_ns), from_ns);
    SliceSums to = sums_until(survey, slice_at(timeline, to_ns), to_ns);
    return (SliceSums){to.memory_s - from.memory_s, to.disk_s - from.disk_s,
                       to.waiting_s - from.waiting_s, to.idle_cpu_s - from.idle_cpu_s};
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
    double spare_s = seconds_from_ns(invocation_wall_ns(invocation)) - cpu_s;
    return (float)fmax(fmin(cpu_s * (stretch - 1), spare_s), 0);
}

/* What its driver took to start it. */
static int64_t lead_ns(const Job *job)
{
    return job->dispatch_ns + LEAST_LEAD_NS;
}

/* A job's wall time, but for its wait for a lock. For a driver, only the part after its last job.
 */
static int64_t own_ns(const Graph *graph, const Job *job)
{
    if (job->child_count == 0)
        return job_wall_ns(job) - job->lock_wait_ns;
    int64_t from_ns = job_last_child(graph, job)->end_ns;
    return job->end_ns - from_ns -
           invocation_held_between_ns(job_invocation(graph, job), from_ns, job->end_ns);
}

static double blocked_s(const Used *used)
{
    return fmax(used->wall_s - used->cpu_s - used->cpu_wait_s, 0);
}

static double unanswered_s(const Graph *graph, const Used *all, size_t job)
{
    bool is_server = job_invocation(graph, &graph->jobs[job])->is_server;
    return (is_server ? 0 : blocked_s(&all[job])) + seconds_from_ns(LEAST_LEAD_NS);
}

/* A server that a job left running works, and queues for a core, while its clients are blocked,
 * and not in that job. */
static void share_out_servers(const Graph *graph, Used *all, Used servers)
{
    double total_s = 0;
    for (size_t i = 0; i < graph->job_count; i++)
        total_s += unanswered_s(graph, all, i);
    for (size_t i = 0; i < graph->job_count; i++) {
        float share = (float)(unanswered_s(graph, all, i) / total_s);
        all[i].cpu_s += share * servers.cpu_s;
        all[i].cpu_wait_s += share * servers.cpu_wait_s;
    }
}

static Used *sum_use(const Profile *profile)
{
    const Graph *graph = profile->graph;
    Used *all = g_new0(Used, graph->job_count);
    Used servers = {};
    float stolen = (float)fmin(
        share_of(profile->verdicts->timeline.steal_in_cpu_ns, profile->stages->total.cpu_ns), 1);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        int32_t job = graph->job_of_invocation[i];
        float cpu_s = known_s(invocation->usage.cpu_ns);
        if (invocation->is_server ||
            (invocation->is_background && invocation->end_ns > graph->jobs[job].end_ns)) {
            servers.cpu_s += cpu_s * (1 - stolen);
            servers.cpu_wait_s += known_s(invocation->usage.cpu_wait_ns) + cpu_s * stolen;
            continue;
        }
        all[job].cpu_s += cpu_s * (1 - stolen);
        all[job].system_s += known_s(invocation->usage.system_ns);
        all[job].cpu_wait_s += cpu_wait_s(profile, invocation, &graph->jobs[job]) + cpu_s * stolen;
        all[job].read_bytes += (float)MAX(invocation->usage.read_bytes, 0);
        all[job].write_bytes += (float)MAX(invocation->usage.write_bytes, 0);
    }
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        all[i].wall_s = known_s(own_ns(graph, job));
        if (job->parent != NONE)
            all[job->parent].wall_s += known_s(lead_ns(job));
    }
    share_out_servers(graph, all, servers);
    return all;
}

static double tracer_wait_until_ns(const Recording *recording, int64_t time_ns)
{
    size_t next = COUNT_BELOW(recording->samples, recording->sample_count, time_ns, time_ns);
    if (next == recording->sample_count)
        return (double)MAX(final_sample(recording).recorder_wait_ns, 0);
    const Sample *after = &recording->samples[next], *before = next > 0 ? after - 1 : &(Sample){};
    double from_ns = (double)MAX(before->recorder_wait_ns, 0);
    return from_ns + fmax((double)after->recorder_wait_ns - from_ns, 0) *
                         share_of(time_ns - before->time_ns, after->time_ns - before->time_ns);
}

/* The share of the job's life for which the tracer queued for a core. */
static double tracer_queued_share(const Recording *recording, const Job *job)
{
    double wait_ns = tracer_wait_until_ns(recording, job->end_ns) -
                     tracer_wait_until_ns(recording, job_release_ns(job));
    return CLAMP(wait_ns / (double)MAX(job_wall_ns(job), 1), 0, 1);
}

/* A traced process is stopped while its tracer works or queues for a core. That looks like sleep,
 * but the first takes a core, and the second is queueing like any other. Only while the
 * whole build was asleep did a job surely sleep. */
static void charge_tracer(const Survey *survey, Used *all)
{
    const Profile *profile = survey->profile;
    const Graph *graph = profile->graph;
    const Recording *recording = profile->recording;
    if (strcmp(recording->run.method, "ptrace") != 0)
        return;
    int64_t queued_ns = final_sample(recording).recorder_wait_ns;
    float work_s = known_s(recording->run.recorder_cpu_ns) / (float)recording->process_count;
    float queued_s = known_s(queued_ns) / (float)recording->process_count;
    g_autofree float *process_counts = g_new0(float, graph->job_count);
    for (size_t i = 0; i < recording->process_count; i++)
        process_counts[graph->job_of_invocation[profile->invocations->of_process[i]]]++;
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        Used *used = &all[i];
        used->cpu_s += fminf(process_counts[i] * work_s, (float)blocked_s(used));
        double asleep_s =
            sums_between(survey, MAX(job->end_ns - own_ns(graph, job), 0), job->end_ns).waiting_s;
        /* On crowded cores each wait of the tracer's is longer, and holds up many jobs. */
        double stopped_s =
            fmax(process_counts[i] * queued_s * STOPPED_PER_TRACER_WAIT,
                 tracer_queued_share(recording, job) * (used->cpu_s + used->cpu_wait_s));
        used->cpu_wait_s += (float)fmin(stopped_s, fmax(blocked_s(used) - asleep_s, 0));
    }
}

/* Sampling misses short processes, and their parents then seem to have slept. */
static double unseen_cpu_rate(const Profile *profile, const Used *used)
{
    double total_s = 0;
    for (size_t i = 0; i < profile->graph->job_count; i++)
        total_s += blocked_s(&used[i]);
    return total_s > 0 ? known_s(profile->stages->unattributed_cpu_ns) / total_s : 0;
}

/* Reclaim and page faults are system time, which can outweigh the work itself. */
static double paging_cpu_s(const Used *used, double paging_share)
{
    double user_s = used->cpu_s - used->system_s;
    double excess_s = fmax(used->system_s - SYSTEM_PER_USER_TIME * user_s, 0);
    return (excess_s + fmin(PAGING_USER_SHARE * user_s, excess_s)) *
           fmin(paging_share / THRASHING_SHARE, 1);
}

/* The demand of the part of a job's life that lasted `length_ns`, up to `end_ns`. */
static Demand measure_part(const Survey *survey, const Used *used, int64_t length_ns,
                           int64_t end_ns)
{
    double share = used->wall_s > 0 ? known_s(length_ns) / used->wall_s : 1;
    double unseen_s = share * blocked_s(used) * survey->unseen_cpu_rate;
    double idle_s = fmax(share * blocked_s(used) - unseen_s, 0);
    Demand part = {.cpu_s = unseen_s + share * used->cpu_s,
                   .sleep_s = idle_s,
                   .disk_bytes = share * used->read_bytes};
    const SliceSums *total = &survey->before[survey->profile->verdicts->timeline.count];
    if (total->memory_s + total->disk_s <= 0)
        return part; /* most builds, which are spared the searches */
    SliceSums build = sums_between(survey, MAX(end_ns - length_ns, 0), end_ns);
    double io_s = build.memory_s + build.disk_s;
    if (io_s <= 0)
        return part;
    /* A stalled job idles one core of all, so the verdict charges only that share of its stall. */
    double most_s = io_s * 2 * fmax(host_cpus(&survey->profile->recording->host), 2);
    double stalled_s = fmin(idle_s * io_s / (io_s + build.waiting_s), most_s);
    part.cpu_s =
        fmax(part.cpu_s - share * paging_cpu_s(used, build.memory_s / known_s(length_ns)), 0);
    part.sleep_s = idle_s - stalled_s;
    part.disk_s = stalled_s * build.disk_s / io_s;
    if (part.disk_s > WRITE_STALL_SHARE * known_s(length_ns))
        part.disk_bytes += share * used->write_bytes;
    part.disk_bytes *= build.disk_s / io_s;
    return part;
}

static void add_lead(Demand *demand, const Survey *survey, const Job *job, const Used *driver)
{
    Demand lead = measure_part(survey, driver, lead_ns(job), job->start_ns);
    /* Unseen jobs ran in slots, so their CPU time did not hold the driver up. */
    demand->dispatch_cpu_s =
        fmin(lead.cpu_s, driver->cpu_s * known_s(lead_ns(job)) / driver->wall_s);
    demand->cpu_s += lead.cpu_s - demand->dispatch_cpu_s;
    demand->dispatch_sleep_s = lead.sleep_s;
    demand->disk_s += lead.disk_s;
    demand->disk_bytes += lead.disk_bytes;
}

/* Threads queue only while the cores are full. So a job that queued, and also left cores idle, had
 * at times fewer threads than there were cores for it, and at times more: by as many either way, if
 * that leaves it one. */
static void measure_slack(Demand *demand, const Survey *survey, const Job *job, const Used *used)
{
    SliceSums build = sums_between(survey, job_release_ns(job), job->end_ns);
    double awake_s = used->wall_s - build.waiting_s;
    if (awake_s <= 0 || used->cpu_s <= awake_s || used->cpu_wait_s <= 0)
        return;
    double cpus = host_cpus(&survey->profile->recording->host);
    double idle = fmax(build.idle_cpu_s - build.waiting_s * cpus, 0) / awake_s;
    double queued = used->cpu_wait_s / awake_s;
    double cores = used->cpu_s / awake_s + idle;
    double slack_threads = fmax(cores - (queued + idle), 1);
    double slack_life_share = idle / (cores - slack_threads);
    demand->sleep_s += (float)build.waiting_s;
    demand->threads = (float)(cores + queued / (1 - slack_life_share));
    demand->slack_threads = (float)slack_threads;
    demand->slack_share = (float)(slack_threads * slack_life_share * awake_s / used->cpu_s);
}

static void measure_threads(Demand *demand, const Survey *survey, const Job *job, const Used *used)
{
    const Profile *profile = survey->profile;
    double wall_s = fmax(used->wall_s, 1e-9);
    double busy = fmax(used->cpu_s, demand->cpu_s) / wall_s;
    double runnable = busy + used->cpu_wait_s / wall_s;
    demand->threads = (float)fmax(runnable >= LEAST_PARALLEL_THREADS ? runnable : 1, busy);
    if (runnable >= LEAST_PARALLEL_THREADS && job->held_ns == 0)
        measure_slack(demand, survey, job, used);
    double cpus = host_cpus(&profile->recording->host);
    demand->scalable = busy >= fmax(SCALABLE_SHARE * cpus, LEAST_PARALLEL_THREADS);
    const Scheduler *scheduler =
        job->pool != NONE ? profile->graph->pools[job->pool].scheduler : nullptr;
    demand->threads_take_slots = scheduler != nullptr && scheduler->threads_take_slots;
}

/* A job had its interface out by the time that the first to need it started. */
static float interface_share(const Graph *graph, const Job *job)
{
    int64_t out_ns = job->interface_ns;
    bool is_needed = false;
    for (const Edge *edge = edge_at(graph, job->first_edge); edge != nullptr;
         edge = edge_at(graph, edge->next)) {
        if (edge->event == JOB_WROTE_INTERFACE) {
            out_ns = MIN(out_ns, graph->jobs[edge->waiter].start_ns);
            is_needed = true;
        }
    }
    double share = share_of(out_ns - job_release_ns(job), job_wall_ns(job));
    return is_needed ? (float)CLAMP(share, LEAST_INTERFACE_SHARE, 1) : 0;
}

/* The governor lets tests and utilities run at once. */
static void mark_holdable(Demand *demands, const Profile *profile)
{
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *each = &profile->invocations->items[i];
        demands[profile->graph->job_of_invocation[i]].may_be_held |=
            is_worker(each) && each->role != ROLE_UTILITY &&
            (builds_a_file(each->kind) || stage_of(profile->stages, each)->phase != PHASE_TEST);
    }
}

Demand *demands_measure(const Profile *profile)
{
    const Graph *graph = profile->graph;
    g_autofree Used *used = sum_use(profile);
    const Timeline *timeline = &profile->verdicts->timeline;
    g_autofree SliceSums *before = g_new0(SliceSums, timeline->count + 1);
    Survey survey = {profile, .before = before};
    for (size_t i = 0; i < timeline->count; i++)
        before[i + 1] = sums_until(&survey, i, INT64_MAX);
    charge_tracer(&survey, used);
    survey.unseen_cpu_rate = unseen_cpu_rate(profile, used);

    Demand *demands = g_new(Demand, graph->job_count);
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        Demand *demand = &demands[i];
        *demand = measure_part(&survey, &used[i], own_ns(graph, job), job->end_ns);
        demand->threads = 1;
        if (job->child_count == 0)
            measure_threads(demand, &survey, job, &used[i]);
        if (job->is_background)
            demand->sleep_s = demand->disk_s = 0;
        if (job->parent != NONE)
            add_lead(demand, &survey, job, &used[job->parent]);
        demand->interface_share = interface_share(graph, job);
    }
    mark_holdable(demands, profile);
    return demands;
}

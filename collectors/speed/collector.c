/* Measures the speed of the cores that the build is using, by running the probe on each in turn.
 *
 * An idle core would not do: it may be clocked down, be of another kind, or have a busy twin. So
 * the probe takes a core from one of the build's threads for a moment, and meets what that one
 * does. */
#include <sched.h>

#include "base/order.h"
#include "base/worker.h"
#include "collectors/allowance.h"
#include "collectors/collector.h"
#include "collectors/speed/probe.h"
#include "recording/model/recording.h"

/* All that the thread does is held to 0.25% of the CPU time that the build has used so far. That
 * leaves room under 0.3% for one more probe. */
enum { ONE_PART_IN = 400 };
/* Starting the thread and faulting its pages in must be affordable too. */
constexpr int64_t FIRST_CPU_NS = 250 * NS_PER_MS;
/* A build that was nearly idle may not stay so. */
constexpr int64_t LONGEST_SLEEP_NS = NS_PER_S;
/* With more probes than this, chance is a small part of their error. So a long build's come ever
 * further apart, and cost it less. */
enum { PROBES_PER_AGE = 250 };
/* Each look at a process or a thread costs a good part of what a probe does. */
enum { MOST_LOOKS = 4 };

typedef struct {
    CollectorContext *context;
    Worker worker;
    guint turn;

    /* The sampler sets these at each tick. */
    int64_t tick_ns;
    _Atomic int64_t cpu_ns; /* the build's */
    _Atomic double busy_cores;

    _Atomic int64_t due_cpu_ns; /* the next probe is affordable once the build has used this much */
} Speeds;

/* The first of them that is running, or else the last that was looked at. */
static ProcStat find_running_thread(Speeds *speeds, pid_t pid)
{
    ProcPath threads = proc_file(process_directory(pid).path, "task");
    g_autoptr(GArray) tids = proc_list(threads.path);
    ProcStat stat = {};
    for (guint look = 0; look < MIN(tids->len, MOST_LOOKS) && stat.state != 'R'; look++) {
        int64_t tid = g_array_index(tids, int64_t, speeds->turn++ % tids->len);
        stat = proc_read_stat(proc_numbered(threads.path, tid).path);
    }
    return stat;
}

/* A new array of the LiveProcess that have no children. Parents mostly wait. */
static GArray *list_childless(ProcessTable *table)
{
    GArray *live = process_table_list(table);
    LiveProcess *all = (LiveProcess *)live->data;
    g_autofree bool *is_parent = g_new0(bool, live->len);
    for (guint i = 0; i < live->len; i++) {
        size_t parent = COUNT_BELOW(all, i, id, all[i].parent);
        is_parent[parent] |= all[parent].id == all[i].parent;
    }
    guint kept = 0;
    for (guint i = 0; i < live->len; i++) {
        if (!is_parent[i])
            all[kept++] = all[i];
    }
    return g_array_set_size(live, kept);
}

/* Moves this thread to the core of a process of the build, and returns that one's id, or NONE. */
static int64_t join_running_process(Speeds *speeds)
{
    g_autoptr(GArray) processes = list_childless(speeds->context->processes);
    guint first = speeds->turn++;
    for (guint look = 0; look < MIN(processes->len, MOST_LOOKS); look++) {
        const LiveProcess *process =
            &g_array_index(processes, LiveProcess, (first + look) % processes->len);
        ProcStat stat = proc_read_stat(process_directory(process->pid).path);
        if (stat.state != 'R' && stat.thread_count > 1)
            stat = find_running_thread(speeds, process->pid);
        cpu_set_t core = {};
        CPU_SET(stat.core, &core);
        if (stat.state == 'R' && sched_setaffinity(0, sizeof core, &core) == 0)
            return process->id;
    }
    return NONE;
}

/* `weight_ns` is how much of the build's CPU time the probe stands for. */
static void take_sample(Speeds *speeds, int64_t weight_ns)
{
    SpeedSample row = {.process = join_running_process(speeds), .cpu_ns = weight_ns};
    if (row.process == NONE)
        return;
    probe_run(&row);
    row.time_ns = recorder_now_ns(speeds->context->recorder);
    recorder_add(speeds->context->recorder, TABLE_SPEED_SAMPLE, &row);
}

/* What one tick has earned is spent over the next, so that the probes come evenly. */
static void *probe_until_stopped(void *data)
{
    Speeds *speeds = data;
    probe_run(&(SpeedSample){}); /* the first run would time the faults for its own pages */
    int64_t rounds = 0, covered_cpu_ns = 0, next_ns = clock_now_ns();
    while (worker_sleep(&speeds->worker, next_ns - clock_now_ns())) {
        int64_t earning_cpu_ns = allowance_clock_ns() * ONE_PART_IN;
        speeds->due_cpu_ns = MAX(earning_cpu_ns, covered_cpu_ns);
        if (speeds->cpu_ns < speeds->due_cpu_ns) {
            worker_await_wake(&speeds->worker);
            next_ns = clock_now_ns();
            continue;
        }
        rounds++;
        /* It goes by the mean cost, since a slow probe must not count for more than a quick one. */
        int64_t gap_cpu_ns = MAX(earning_cpu_ns / rounds, speeds->cpu_ns / PROBES_PER_AGE);
        take_sample(speeds, gap_cpu_ns);
        covered_cpu_ns += gap_cpu_ns;
        next_ns += (int64_t)MIN((double)gap_cpu_ns / speeds->busy_cores, LONGEST_SLEEP_NS);
    }
    return nullptr;
}

static void *open_speeds(CollectorContext *context, GError **)
{
    Speeds *speeds = g_new0(Speeds, 1);
    speeds->context = context;
    speeds->due_cpu_ns = FIRST_CPU_NS;
    return speeds;
}

static void note_progress(void *state, Sample *sample)
{
    Speeds *speeds = state;
    int64_t cpu_ns = MAX(sample_cpu_ns(sample), speeds->cpu_ns);
    int64_t used_ns = cpu_ns - speeds->cpu_ns, elapsed_ns = sample->time_ns - speeds->tick_ns;
    speeds->tick_ns = sample->time_ns;
    if (used_ns == 0)
        return;
    speeds->busy_cores = (double)used_ns / (double)MAX(elapsed_ns, 1);
    speeds->cpu_ns = cpu_ns;
    if (cpu_ns < speeds->due_cpu_ns)
        return;
    Worker *worker = &speeds->worker;
    worker->thread =
        worker->thread ?: g_thread_try_new("speed", probe_until_stopped, speeds, nullptr);
    worker_wake(worker);
}

static void stop_at_last_sample(void *state, const Sample *, bool last)
{
    if (last)
        worker_stop(&((Speeds *)state)->worker);
}

const CollectorOps SPEED_COLLECTOR = {
    .open = open_speeds, .collect = note_progress, .record = stop_at_last_sample};

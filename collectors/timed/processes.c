/* The build's use so far, summed over its processes. This needs no cgroup. */
#include <stdlib.h>

#include "collectors/collector.h"
#include "collectors/timed/memory_shares.h"
#include "collectors/timed/tmpfs.h"

/* Measuring what forks share gets a thousandth of one core. */
enum { MEASURING_ONE_PART_IN = 1000 };

/* A share is recorded again when it has moved by a sixteenth, and by enough to matter. */
enum { CHANGE_ONE_PART_IN = 16, SMALLEST_CHANGE_BYTES = 256 << 10 };

typedef struct {
    Recorder *recorder;
    GArray *watched; /* in order of id */
    Allowance measuring;
    Tmpfs *tmpfs;
    Usage total;
} Processes;

static void *open_processes(const Build *, Recorder *recorder, Host *host)
{
    Processes *processes = g_new(Processes, 1);
    *processes = (Processes){
        .recorder = recorder,
        .watched = g_array_new(false, false, sizeof(Watched)),
        .measuring = allowance_new(MEASURING_ONE_PART_IN),
        .tmpfs = tmpfs_new(host),
        .total = USAGE_UNKNOWN,
    };
    return processes;
}

static void follow_recorder(Processes *processes)
{
    g_autoptr(GArray) live = recorder_live_processes(processes->recorder);
    g_autoptr(GArray) before = processes->watched;
    processes->watched = g_array_sized_new(false, false, sizeof(Watched), live->len);
    guint old = 0;
    for (guint i = 0; i < live->len; i++) {
        const LiveProcess *process = &g_array_index(live, LiveProcess, i);
        while (old < before->len && g_array_index(before, Watched, old).live.id < process->id)
            old++;
        bool known =
            old < before->len && g_array_index(before, Watched, old).live.id == process->id;
        Watched watched = known ? g_array_index(before, Watched, old) : watched_new(process);
        g_array_append_val(processes->watched, watched);
    }
}

static void collect_processes(void *state, Sample *sample)
{
    Processes *processes = state;
    /* In this order, a process that ends in between is missed for one tick, not counted twice. */
    const Usage ended = recorder_ended_usage(processes->recorder);
    Usage usage = ended;
    follow_recorder(processes);

    Watched *watched = (Watched *)processes->watched->data;
    guint count = processes->watched->len;
    sample->running_threads = sample->blocked_threads = 0;
    int64_t tree_cpu_ns = 0;
    for (guint i = 0; i < count; i++) {
        watched_refresh(&watched[i]);
        if (!watched[i].gone)
            tree_cpu_ns += watched[i].usage.cpu_ns + watched[i].reaped_cpu_ns;
        usage_fold(&usage, &watched[i].usage);
        sample->running_threads += watched[i].running_threads;
        sample->blocked_threads += watched[i].blocked_threads;
    }
    int64_t bytes =
        count > 0 ? memory_shares_update(watched, count, &processes->measuring, sample->time_ns)
                  : 0;
    bytes += tmpfs_update(processes->tmpfs, watched, count, &ended, sample);
    /* Both counts are floors. The cgroup's lacks mapped files that another cgroup cached first,
     * such as the compiler itself; that of the processes lacks the newborn. */
    sample->memory_bytes = MAX(sample->memory_bytes, bytes);

    /* The kernel's tally of reaped children holds the brief ones that the capture misses or has
     * yet to report, but not those whom nobody waited for. */
    usage.cpu_ns = MAX(usage.cpu_ns, tree_cpu_ns);
    Usage *total = &processes->total;
    sample->process_cpu_ns = total->cpu_ns = MAX(total->cpu_ns, usage.cpu_ns);
    sample->cpu_wait_ns = total->cpu_wait_ns = MAX(total->cpu_wait_ns, usage.cpu_wait_ns);
    sample->read_bytes = total->read_bytes = MAX(total->read_bytes, usage.read_bytes);
    sample->write_bytes = total->write_bytes = MAX(total->write_bytes, usage.write_bytes);
    sample->major_faults = total->major_faults = MAX(total->major_faults, usage.major_faults);
}

static void record_shares(void *state, const Sample *sample, bool last)
{
    Processes *processes = state;
    for (guint i = 0; i < processes->watched->len && !last; i++) {
        Watched *process = &g_array_index(processes->watched, Watched, i);
        int64_t change = llabs(process->share_bytes - process->recorded_share_bytes);
        if (change < MAX(process->recorded_share_bytes / CHANGE_ONE_PART_IN, SMALLEST_CHANGE_BYTES))
            continue;
        process->recorded_share_bytes = process->share_bytes;
        MemorySample row = {sample->time_ns, process->live.id, process->share_bytes,
                            process->mapped_bytes};
        recorder_add(processes->recorder, TABLE_MEMORY_SAMPLE, &row);
    }
}

static void close_processes(void *state)
{
    g_array_unref(((Processes *)state)->watched);
    tmpfs_free(((Processes *)state)->tmpfs);
    g_free(state);
}

const CollectorOps PROCESS_COLLECTOR = {open_processes, collect_processes, record_shares,
                                        close_processes};

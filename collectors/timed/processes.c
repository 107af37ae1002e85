/* The build's use so far, summed over its processes. This needs no cgroup. */
#include "base/order.h"
#include "collectors/collector.h"
#include "collectors/proc/usage.h"
#include "collectors/timed/memory_shares.h"
#include "collectors/timed/tmpfs.h"

typedef struct {
    const CollectorContext *context;
    ProcSnapshot *snapshots; /* in order of id */
    size_t count;
    Allowance measuring;
    Tmpfs tmpfs;
    Usage total;
} Processes;

static void *open_processes(CollectorContext *context, GError **)
{
    Processes processes = {
        .context = context,
        .measuring = allowance_new(FAMILIES_ONE_PART_IN),
        .total = USAGE_UNKNOWN,
    };
    return g_memdup2(&processes, sizeof processes);
}

/* Makes the snapshots those of the processes that are live now. */
static void refresh_snapshots(Processes *processes)
{
    g_autoptr(GArray) live = process_table_list(processes->context->processes);
    g_autofree ProcSnapshot *before = processes->snapshots;
    processes->snapshots = g_new(ProcSnapshot, live->len);
    for (guint i = 0; i < live->len; i++) {
        const LiveProcess *process = &g_array_index(live, LiveProcess, i);
        size_t old = COUNT_BELOW(before, processes->count, id, process->id);
        /* Ids only rise, so a new process comes after all the old ones. */
        processes->snapshots[i] = old < processes->count ? before[old] : proc_snapshot_new(process);
        processes->snapshots[i].is_polled = process->is_polled;
        proc_snapshot_refresh(&processes->snapshots[i]);
    }
    processes->count = live->len;
}

static void collect_processes(void *state, Sample *sample)
{
    Processes *processes = state;
    /* In this order, a process that ends in between is missed for one tick, not counted twice. */
    const Usage ended = process_table_ended_usage(processes->context->processes);
    refresh_snapshots(processes);

    ProcSnapshot *snapshots = processes->snapshots;
    size_t count = processes->count;
    Usage usage = ended;
    int64_t tree_cpu_ns = 0;
    sample->running_threads = sample->blocked_threads = 0;
    for (size_t i = 0; i < count; i++) {
        if (!snapshots[i].gone)
            tree_cpu_ns += snapshots[i].usage.cpu_ns + snapshots[i].stat.reaped_cpu_ns;
        usage_fold(&usage, &snapshots[i].usage);
        sample->running_threads += snapshots[i].running_threads;
        sample->blocked_threads += snapshots[i].blocked_threads;
    }
    int64_t bytes = memory_shares_update(snapshots, count, &processes->measuring, sample->time_ns);
    bytes += tmpfs_update(&processes->tmpfs, &processes->context->host, snapshots, count, &ended,
                          sample);
    /* Both counts are floors. The cgroup's lacks mapped files that another cgroup cached first,
     * such as the compiler itself; the sum of the processes lacks the newest ones. */
    sample->memory_bytes = MAX(sample->memory_bytes, bytes);

    /* The kernel's tally of reaped children holds the brief ones that the capture misses or has
     * yet to report, but not those whom nobody waited for. */
    usage.cpu_ns = MAX(usage.cpu_ns, tree_cpu_ns);
    usage_raise(&processes->total, &usage);
    sample->process_cpu_ns = processes->total.cpu_ns;
    sample->cpu_wait_ns = processes->total.cpu_wait_ns;
    sample->read_bytes = processes->total.read_bytes;
    sample->write_bytes = processes->total.write_bytes;
    sample->major_faults = processes->total.major_faults;
}

static void record_shares(void *state, const Sample *sample, bool last)
{
    Processes *processes = state;
    for (size_t i = 0; i < processes->count && !last; i++) {
        MemorySample row;
        if (memory_share_take_row(&processes->snapshots[i], sample->time_ns, &row))
            recorder_add(processes->context->recorder, TABLE_MEMORY_SAMPLE, &row);
    }
}

const CollectorOps PROCESS_COLLECTOR = {
    .open = open_processes, .collect = collect_processes, .record = record_shares};

#include "collectors/proc/snapshot.h"

#include <string.h>

#include "collectors/kernel_text.h"
#include "collectors/proc/usage.h"

/* A JVM has hundreds of threads. What the rest used is counted when the process ends. */
enum { MAX_THREADS_READ = 64 };

ProcSnapshot proc_snapshot_new(const LiveProcess *live)
{
    return (ProcSnapshot){.id = live->id,
                          .parent = live->parent,
                          .pid = live->pid,
                          .usage = USAGE_UNKNOWN,
                          .relatives_bytes = UNKNOWN};
}

/* A parent in vfork sleeps as if on I/O, but waits only for its child to exec. */
static bool is_in_vfork(const char *thread)
{
    char function[64];
    kernel_read(thread, "wchan", function, sizeof function);
    return strstr(function, "clone") != nullptr || strstr(function, "fork") != nullptr;
}

/* The process's stat file serves for its first thread, which is most often the only one. */
static Usage read_threads(ProcSnapshot *process, const char *directory, const ProcStat *first)
{
    ProcPath tasks = proc_file(directory, "task");
    g_autoptr(GArray) tids = first->thread_count > 1 ? proc_list(tasks.path) : nullptr;
    Usage total = USAGE_UNKNOWN;
    for (guint i = 0; i < (tids != nullptr ? MIN(tids->len, MAX_THREADS_READ) : 1); i++) {
        int64_t tid = tids != nullptr ? g_array_index(tids, int64_t, i) : first->pid;
        ProcPath thread = proc_numbered(tasks.path, tid);
        ProcStat stat = tid == first->pid ? *first : proc_read_stat(thread.path);
        process->running_threads += stat.state == 'R';
        process->blocked_threads += stat.state == 'D' && !is_in_vfork(thread.path);
        Usage usage = thread_read_counters(thread.path, &stat);
        usage_fold(&total, &usage);
    }
    /* The process's file has these for all its threads, living and dead. */
    total.system_ns = first->system_ns;
    total.major_faults = first->major_faults;
    total.minor_faults = first->minor_faults;
    return total;
}

/* These times move in clock ticks, so a brief run that shows in neither may be the kernel's. */
static int64_t most_system_ns_between(const ProcStat *before, const ProcStat *now)
{
    int64_t system_ns =
        (now->system_ns + now->reaped_system_ns) - (before->system_ns + before->reaped_system_ns);
    return MAX(system_ns, now->user_ns == before->user_ns ? proc_tick_ns() : 0);
}

void proc_snapshot_read_memory(ProcSnapshot *process)
{
    ProcMemory memory = proc_read_memory(process_directory(process->pid).path);
    process->virtual_bytes = memory.virtual_bytes;
    process->mapped_bytes = MAX(memory.mapped_bytes, 0);
    process->anonymous_bytes = MAX(memory.resident_bytes - process->mapped_bytes, 0);
}

void proc_snapshot_refresh(ProcSnapshot *process)
{
    int64_t cpu_ns = process->gone ? UNKNOWN : process_cpu_ns(process->pid);
    bool was_active = process->running_threads + process->blocked_threads > 0;
    process->ran = was_active || cpu_ns != process->usage.cpu_ns;
    if (!process->ran && cpu_ns != UNKNOWN)
        return;
    process->running_threads = process->blocked_threads = 0;

    ProcPath directory = process_directory(process->pid);
    ProcStat stat = cpu_ns != UNKNOWN ? proc_read_stat(directory.path) : (ProcStat){};
    if (stat.state == 0) {
        process->gone = true;
        process->anonymous_bytes = process->mapped_bytes = 0;
        return;
    }
    if (stat.has_execed && !process->stat.has_execed)
        process->relatives_bytes = 0;
    process->recent_system_ns = most_system_ns_between(&process->stat, &stat);
    process->stat = stat;

    proc_snapshot_read_memory(process);
    Usage usage = read_threads(process, directory.path, &stat);
    usage.cpu_ns = cpu_ns;
    usage_raise(&process->usage, &usage);
}

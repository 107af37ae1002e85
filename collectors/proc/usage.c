#include "collectors/proc/usage.h"

#include "base/clock.h"
#include "collectors/kernel_text.h"

enum { SECTOR_BYTES = 512 };

bool io_wait_is_measured(void)
{
    static thread_local int64_t setting = UNKNOWN;
    if (setting == UNKNOWN)
        setting = MAX(kernel_read_number("/proc/sys/kernel", "task_delayacct"), 0);
    return setting == 1;
}

Usage thread_read_counters(const char *thread, const ProcStat *stat)
{
    if (stat->state == 0)
        return USAGE_UNKNOWN;
    Usage usage = proc_read_io(thread);
    usage.system_ns = stat->system_ns;
    usage.cpu_wait_ns = proc_read_cpu_wait_ns(thread);
    usage.io_wait_ns = io_wait_is_measured() ? stat->io_wait_ns : UNKNOWN;
    usage.major_faults = stat->major_faults;
    usage.minor_faults = stat->minor_faults;
    return usage;
}

void thread_read_status(const char *thread, Usage *usage)
{
    char text[PROC_STATUS_BYTES];
    kernel_read(thread, "status", text, sizeof text);
    usage->peak_rss_bytes = MAX(kernel_field(text, "VmHWM") * 1024, UNKNOWN);
    usage->file_rss_bytes = MAX(kernel_field(text, "RssFile") * 1024, UNKNOWN);
    usage->voluntary_switches = kernel_field(text, "voluntary_ctxt_switches");
    usage->involuntary_switches = kernel_field(text, "nonvoluntary_ctxt_switches");
}

Usage thread_read_usage(const char *thread)
{
    ProcStat stat = proc_read_stat(thread);
    Usage usage = thread_read_counters(thread, &stat);
    thread_read_status(thread, &usage);
    return usage;
}

int64_t process_cpu_ns(pid_t pid)
{
    /* The id that clock_getcpuclockid gives, without the system call that it makes to check it. */
    enum { CPUCLOCK_BITS = 3, CPUCLOCK_SCHED = 2 };
    return clock_read_ns((clockid_t)(~(unsigned)pid << CPUCLOCK_BITS | CPUCLOCK_SCHED));
}

Usage process_read_usage(pid_t pid)
{
    Usage total = USAGE_UNKNOWN;
    ProcPath tasks = proc_file(process_directory(pid).path, "task");
    g_autoptr(GArray) tids = proc_list(tasks.path);
    for (guint i = 0; i < tids->len; i++) {
        ProcPath thread = proc_numbered(tasks.path, g_array_index(tids, int64_t, i));
        Usage usage = thread_read_usage(thread.path);
        usage_fold(&total, &usage);
    }
    total.cpu_ns = process_cpu_ns(pid);
    total.system_ns = MIN(total.system_ns, total.cpu_ns);
    return total;
}

void usage_raise(Usage *usage, const Usage *reading)
{
#define X(field, ...) usage->field = MAX(usage->field, reading->field);
    USAGE_FIELDS(X)
#undef X
}

static int64_t ns_from_timeval(struct timeval time)
{
    return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

Usage usage_from_rusage(const struct rusage *rusage)
{
    Usage usage = USAGE_UNKNOWN;
    usage.system_ns = ns_from_timeval(rusage->ru_stime);
    usage.cpu_ns = ns_from_timeval(rusage->ru_utime) + usage.system_ns;
    usage.peak_rss_bytes = rusage->ru_maxrss * 1024;
    usage.read_bytes = rusage->ru_inblock * SECTOR_BYTES;
    usage.write_bytes = rusage->ru_oublock * SECTOR_BYTES;
    usage.major_faults = rusage->ru_majflt;
    usage.minor_faults = rusage->ru_minflt;
    usage.voluntary_switches = rusage->ru_nvcsw;
    usage.involuntary_switches = rusage->ru_nivcsw;
    return usage;
}

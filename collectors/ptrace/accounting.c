#include "collectors/ptrace/accounting.h"

#include "recording/clock.h"

/* A process that is over this soon can neither have queued for long nor have freed much memory, and
 * asking would be a fifth of its cost. Its wait for a core stays unknown, and its peak is its last
 * size. */
#define BRIEF_NS (2 * NS_PER_MS)

Account account_new(void)
{
    return (Account){
        .started_ns = clock_now_ns(), .reaped_cpu_ns = UNKNOWN, .threads = USAGE_UNKNOWN};
}

void account_exec(Account *account, const struct rusage *rusage)
{
    account->inherited_rss_bytes = usage_from_rusage(rusage).peak_rss_bytes;
    account->threads.peak_rss_bytes = UNKNOWN;
}

void account_thread_exit(Account *account, pid_t pid, pid_t tid, const struct rusage *rusage)
{
    Usage counted = usage_from_rusage(rusage), thread = USAGE_UNKNOWN;
    if (account->has_children || io_wait_is_measured()) {
        thread = thread_read_usage(pid, tid);
        account->reaped_cpu_ns = MAX(counted.cpu_ns - process_cpu_ns(pid), 0);
    } else if (tid != pid) {
        /* The process may yet start a child, and rusage would then be of no use. */
        thread = thread_read_usage(pid, tid);
    } else {
        ProcDirectory directory = process_directory(pid);
        bool brief = clock_now_ns() - account->started_ns < BRIEF_NS;
        if (!brief)
            thread_read_schedstat(&directory, &thread);
        if (counted.peak_rss_bytes > account->inherited_rss_bytes)
            thread.peak_rss_bytes = counted.peak_rss_bytes;
        else if (brief)
            thread.peak_rss_bytes = process_rss_bytes(&directory);
        else
            thread_read_status(&directory, &thread);
    }
    usage_fold(&account->threads, &thread);
}

Usage account_close(const Account *account, const struct rusage *rusage)
{
    Usage counted = usage_from_rusage(rusage), usage = account->threads;
    if (account->has_children) {
        if (account->reaped_cpu_ns != UNKNOWN)
            usage.cpu_ns = MAX(counted.cpu_ns - account->reaped_cpu_ns, 0);
        usage.system_ns = MIN(usage.system_ns, usage.cpu_ns);
        return usage;
    }
    counted.cpu_wait_ns = usage.cpu_wait_ns;
    counted.io_wait_ns = usage.io_wait_ns;
    if (counted.peak_rss_bytes <= account->inherited_rss_bytes)
        counted.peak_rss_bytes = usage.peak_rss_bytes;
    return counted;
}

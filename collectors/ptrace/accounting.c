#include "collectors/ptrace/accounting.h"

#include "base/clock.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/process_table.h"

/* A process that is over this soon can neither have queued for long nor have freed much memory, and
 * asking would be a fifth of its cost. Its wait for a core stays unknown, and its peak is its last
 * size. */
constexpr int64_t BRIEF_NS = 2 * NS_PER_MS;
/* How much of a smaller peak is mapped files decides no -j, so it is not worth a read. */
constexpr int64_t SMALL_RSS_BYTES = INT64_C(16) << 20;

Account account_new(void)
{
    return (Account){.started_ns = clock_now_ns(),
                     .io = USAGE_UNKNOWN,
                     .reaped_cpu_ns = UNKNOWN,
                     .threads = USAGE_UNKNOWN};
}

void account_fork(Account *parent)
{
    parent->has_children = true;
    parent->unended_children++;
}

void account_child_death(Account *parent, const struct rusage *rusage)
{
    parent->unended_children--;
    parent->children_rss_bytes =
        MAX(parent->children_rss_bytes, usage_from_rusage(rusage).peak_rss_bytes);
}

void account_exec(Account *account, pid_t pid, const struct rusage *rusage, RawExec *exec)
{
    Usage counted = usage_from_rusage(rusage);
    /* rusage has one peak for all the programs and children that a process has had, so it tells of
     * the program that was replaced only if that was the largest. */
    bool is_own =
        counted.peak_rss_bytes > MAX(account->inherited_rss_bytes, account->children_rss_bytes) &&
        account->unended_children == 0;
    bool was_buildstat = exec->process == ROOT_PROCESS && account->inherited_rss_bytes == 0;
    if (!was_buildstat) {
        exec->prior_peak_rss_bytes =
            is_own ? counted.peak_rss_bytes : account->threads.peak_rss_bytes;
        exec->prior_cpu_ns = account->has_children ? process_cpu_ns(pid) : counted.cpu_ns;
    }
    account->inherited_rss_bytes = counted.peak_rss_bytes;
    account->threads.peak_rss_bytes = account->threads.file_rss_bytes = UNKNOWN;
}

void account_thread_exit_unread(Account *account, pid_t pid, const struct rusage *rusage)
{
    if (account->has_children)
        account->reaped_cpu_ns = MAX(usage_from_rusage(rusage).cpu_ns - process_cpu_ns(pid), 0);
}

void account_thread_exit(Account *account, pid_t pid, pid_t tid, const struct rusage *rusage)
{
    Usage counted = usage_from_rusage(rusage), thread = USAGE_UNKNOWN;
    ProcPath process = process_directory(pid);
    bool needs_all = account->has_children || io_wait_is_measured();
    /* After another thread's exit the process may yet start a child, which spoils its rusage. */
    if (needs_all || tid != pid) {
        ProcPath tasks = proc_file(process.path, "task");
        thread = thread_read_usage(proc_numbered(tasks.path, pid_in_proc(tid)).path);
        account_thread_exit_unread(account, pid, rusage);
    } else {
        account->io = proc_read_io(process.path);
        bool brief = clock_now_ns() - account->started_ns < BRIEF_NS;
        if (!brief)
            thread.cpu_wait_ns = proc_read_cpu_wait_ns(process.path);
        if (counted.peak_rss_bytes > account->inherited_rss_bytes &&
            (brief || counted.peak_rss_bytes < SMALL_RSS_BYTES))
            thread.peak_rss_bytes = counted.peak_rss_bytes;
        else if (brief)
            thread.peak_rss_bytes = proc_read_memory(process.path).resident_bytes;
        else
            thread_read_status(process.path, &thread);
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
    usage_raise(&usage, &account->io);
#define X(field, ...) counted.field = counted.field != UNKNOWN ? counted.field : usage.field;
    USAGE_FIELDS(X)
#undef X
    if (counted.peak_rss_bytes <= account->inherited_rss_bytes)
        counted.peak_rss_bytes = usage.peak_rss_bytes;
    return counted;
}

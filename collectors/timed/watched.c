/* libproc2 is no help here: it has no run-queue wait, and no I/O apart from that of children. */
#include "collectors/timed/watched.h"

#include <string.h>
#include <unistd.h>

#include "collectors/kernel_text.h"
#include "collectors/pid_namespace.h"
#include "collectors/process_files.h"

/* Columns of /proc/PID/stat, counted from the state, which follows the name. See proc(5). */
enum {
    STAT_FLAGS = 6,
    STAT_MAJOR_FAULTS = 9,
    STAT_USER = 11,
    STAT_SYSTEM = 12,
    STAT_REAPED_USER = 13,
    STAT_REAPED_SYSTEM = 14,
    STAT_THREADS = 17
};
enum { STATM_VIRTUAL, STATM_RESIDENT, STATM_MAPPED };

/* A JVM has hundreds of threads. What the rest used is counted when the process ends. */
enum { MAX_THREADS_READ = 64 };
enum { TEXT_BYTES = 1024, STATUS_BYTES = 4096 };

Watched watched_new(const LiveProcess *live)
{
    Watched process = {.live = *live, .usage = USAGE_UNKNOWN, .borrowed_bytes = UNKNOWN};
    process.gone = clock_getcpuclockid(live->pid, &process.cpu_clock) != 0;
    return process;
}

/* Returns the columns after the name, which may itself hold ") ", or null. */
static char *read_stat(const char *directory, char text[TEXT_BYTES])
{
    kernel_read(directory, "stat", text, TEXT_BYTES);
    char *name_end = strrchr(text, ')');
    if (name_end == nullptr || name_end[1] == '\0')
        return nullptr;
    *name_end = '\0';
    return name_end + 2;
}

/* A parent in vfork sleeps as if on I/O, but waits only for its child to exec. */
static bool is_in_vfork(const char *directory)
{
    char function[64];
    kernel_read(directory, "wchan", function, sizeof function);
    return strstr(function, "clone") != nullptr || strstr(function, "fork") != nullptr;
}

static void add_thread(Watched *process, const ProcDirectory *thread, char state, Usage *total)
{
    process->running_threads += state == 'R';
    process->blocked_threads += state == 'D' && !is_in_vfork(thread->path);
    char text[TEXT_BYTES];
    Usage usage = USAGE_UNKNOWN;
    thread_read_schedstat(thread, &usage);
    kernel_read(thread->path, "io", text, sizeof text);
    usage.read_bytes = kernel_field(text, "read_bytes");
    usage.write_bytes = kernel_field(text, "write_bytes");
    usage_fold(total, &usage);
}

static void add_other_threads(Watched *process, Usage *total)
{
    char text[TEXT_BYTES];
    g_autofree char *tasks =
        g_build_filename(process_directory(process->live.pid).path, "task", nullptr);
    g_autoptr(GDir) threads = g_dir_open(tasks, 0, nullptr);
    const char *name;
    for (int i = 0; threads && i < MAX_THREADS_READ && (name = g_dir_read_name(threads)); i++) {
        pid_t tid = pid_from_proc((pid_t)kernel_number(name));
        ProcDirectory thread = thread_directory(process->live.pid, tid);
        const char *columns = tid != process->live.pid ? read_stat(thread.path, text) : nullptr;
        if (columns != nullptr)
            add_thread(process, &thread, columns[0], total);
    }
}

static void read_memory(Watched *process, const char *directory)
{
    char text[TEXT_BYTES];
    kernel_read(directory, "statm", text, sizeof text);
    int64_t page_bytes = getpagesize();
    int64_t mapped = MAX(kernel_column(text, STATM_MAPPED), 0);
    process->virtual_bytes = kernel_column(text, STATM_VIRTUAL) * page_bytes;
    process->anonymous_bytes = MAX(kernel_column(text, STATM_RESIDENT) - mapped, 0) * page_bytes;
    process->mapped_bytes = mapped * page_bytes;
}

/* These times move in clock ticks, so a brief run that shows in neither may be the kernel's. */
static void read_times(Watched *process, const char *columns)
{
    int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
    int64_t reaped_system_ns = kernel_column(columns, STAT_REAPED_SYSTEM) * tick_ns;
    int64_t user_ns = kernel_column(columns, STAT_USER) * tick_ns;
    int64_t system_ns = kernel_column(columns, STAT_SYSTEM) * tick_ns + reaped_system_ns;
    process->reaped_cpu_ns = kernel_column(columns, STAT_REAPED_USER) * tick_ns + reaped_system_ns;
    process->recent_system_ns =
        MAX(system_ns - process->system_ns, user_ns == process->user_ns ? tick_ns : 0);
    process->user_ns = user_ns;
    process->system_ns = system_ns;
}

void watched_refresh(Watched *process)
{
    int64_t cpu_ns = process->gone ? UNKNOWN : clock_read_ns(process->cpu_clock);
    process->ran =
        cpu_ns != process->usage.cpu_ns || process->running_threads + process->blocked_threads > 0;
    if (!process->ran)
        return;
    process->running_threads = process->blocked_threads = 0;

    char text[TEXT_BYTES];
    ProcDirectory directory = process_directory(process->live.pid);
    const char *columns = cpu_ns >= 0 ? read_stat(directory.path, text) : nullptr;
    if (columns == nullptr) {
        process->gone = true;
        process->anonymous_bytes = process->mapped_bytes = 0;
        return;
    }
    bool forked = (kernel_column(columns, STAT_FLAGS) & PF_FORKNOEXEC) != 0;
    if (process->forked && !forked)
        process->borrowed_bytes = 0;
    process->forked = forked;
    process->name = g_str_hash(strchr(text, '(') ?: "");
    read_memory(process, directory.path);

    Usage threads = USAGE_UNKNOWN, *usage = &process->usage;
    ProcDirectory leader = thread_directory(process->live.pid, process->live.pid);
    add_thread(process, &leader, columns[0], &threads);
    if (kernel_column(columns, STAT_THREADS) > 1)
        add_other_threads(process, &threads);
    usage->cpu_ns = cpu_ns;
    read_times(process, columns);
    usage->major_faults = kernel_column(columns, STAT_MAJOR_FAULTS);
    /* A thread that ends takes its counts along. */
    usage->cpu_wait_ns = MAX(usage->cpu_wait_ns, threads.cpu_wait_ns);
    usage->read_bytes = MAX(usage->read_bytes, threads.read_bytes);
    usage->write_bytes = MAX(usage->write_bytes, threads.write_bytes);
}

void watched_read_shmem(Watched *process)
{
    char text[STATUS_BYTES];
    kernel_read(process_directory(process->live.pid).path, "status", text, sizeof text);
    process->shmem_bytes = CLAMP(kernel_field(text, "RssShmem") * 1024, 0, process->mapped_bytes);
}

void watched_read_writes(Watched *process)
{
    char text[TEXT_BYTES];
    if (!process->gone &&
        kernel_read(process_directory(process->live.pid).path, "io", text, sizeof text))
        process->diskless_write_bytes =
            kernel_field(text, "wchar") - kernel_field(text, "write_bytes");
}

int64_t watched_proportional_bytes(const Watched *process)
{
    char text[TEXT_BYTES];
    kernel_read(process_directory(process->live.pid).path, "smaps_rollup", text, sizeof text);
    int64_t kib = kernel_field(text, "Pss_Anon");
    if (kib == UNKNOWN) /* before Linux 5.3 */
        kib = kernel_field(text, "Pss");
    return kib != UNKNOWN ? kib * 1024 : UNKNOWN;
}

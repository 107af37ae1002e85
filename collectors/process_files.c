#include "collectors/process_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/kernel_text.h"
#include "collectors/pid_namespace.h"
#include "collectors/process_root.h"
#include "collectors/response_files.h"

/* Columns of /proc/PID/stat, counted from the one after the name. */
enum { STAT_THREADS = 17, STAT_START = 19 };
enum { STAT_MINOR = 7, STAT_MAJOR = 9, STAT_SYSTEM = 12, STAT_IO_WAIT = 39 };
enum { SECTOR_BYTES = 512 };

/* Only the pages that are used become resident. */
struct ExecReader {
    GString *expanded;
    char directory[PATH_MAX];
    char arguments[MAX_ARGUMENT_BYTES + 1];
    char environment[MAX_ENVIRONMENT_BYTES];
};

ProcDirectory process_directory(pid_t pid)
{
    ProcDirectory directory;
    snprintf(directory.path, sizeof directory.path, "/proc/%d", pid_in_proc(pid));
    return directory;
}

ProcDirectory thread_directory(pid_t pid, pid_t tid)
{
    ProcDirectory directory;
    snprintf(directory.path, sizeof directory.path, "/proc/%d/task/%d", pid_in_proc(pid),
             pid_in_proc(tid));
    return directory;
}

ExecReader *exec_reader_new(void)
{
    ExecReader *reader = g_new(ExecReader, 1);
    reader->expanded = g_string_new(nullptr);
    return reader;
}

void exec_reader_free(ExecReader *reader)
{
    if (reader != nullptr)
        g_string_free(reader->expanded, true);
    g_free(reader);
}

/* These files give all that is asked for in one read. */
static Strings read_strings(pid_t pid, const char *name, char *buffer, size_t size)
{
    char path[sizeof(ProcDirectory)];
    snprintf(path, sizeof path, "/proc/%d/%s", pid_in_proc(pid), name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (Strings){buffer, 0};
    ssize_t length = read(fd, buffer, size);
    close(fd);
    return (Strings){buffer, (size_t)MAX(length, 0)};
}

static size_t read_link(pid_t pid, const char *name, char *target)
{
    char path[sizeof(ProcDirectory)];
    snprintf(path, sizeof path, "/proc/%d/%s", pid_in_proc(pid), name);
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[MAX(length, 0)] = '\0';
    return (size_t)MAX(length, 0);
}

/* The kernel gives both paths from our root, and the process counts from its own. */
static Strings read_directory(ExecReader *reader, pid_t pid)
{
    char root[PATH_MAX];
    read_link(pid, "cwd", reader->directory);
    size_t hidden = read_link(pid, "root", root);
    const char *own = reader->directory;
    if (hidden > strlen("/")) {
        bool inside = g_str_has_prefix(own, root) && (own[hidden] == '/' || own[hidden] == '\0');
        own = !inside ? "" : own[hidden] == '\0' ? "/" : own + hidden;
    }
    return (Strings){own, strlen(own)};
}

void exec_reader_read_directory(ExecReader *reader, pid_t pid, RawExec *exec)
{
    exec->directory = read_directory(reader, pid);
    if (names_response_files(exec))
        read_response_files(exec, root_of_process(pid), reader->expanded);
}

void exec_reader_read(ExecReader *reader, pid_t pid, RawExec *exec)
{
    exec->arguments = read_strings(pid, "cmdline", reader->arguments, sizeof reader->arguments);
    exec->environment =
        read_strings(pid, "environ", reader->environment, sizeof reader->environment);
    exec->truncated = exec->arguments.size > MAX_ARGUMENT_BYTES;
    exec->arguments.size = MIN(exec->arguments.size, MAX_ARGUMENT_BYTES);
    exec_reader_read_directory(reader, pid, exec);
}

bool io_wait_is_measured(void)
{
    static gsize setting; /* 1 for off, 2 for on */
    if (g_once_init_enter(&setting)) {
        char text[16];
        kernel_read("/proc/sys/kernel", "task_delayacct", text, sizeof text);
        g_once_init_leave(&setting, kernel_number(text) == 1 ? 2 : 1);
    }
    return setting == 2;
}

static int64_t scaled(int64_t value, int64_t unit)
{
    return value == UNKNOWN ? UNKNOWN : value * unit;
}

void thread_read_status(const ProcDirectory *thread, Usage *usage)
{
    char text[8192];
    kernel_read(thread->path, "status", text, sizeof text);
    usage->peak_rss_bytes = scaled(kernel_field(text, "VmHWM"), 1024);
    usage->voluntary_switches = kernel_field(text, "voluntary_ctxt_switches");
    usage->involuntary_switches = kernel_field(text, "nonvoluntary_ctxt_switches");
}

void thread_read_schedstat(const ProcDirectory *thread, Usage *usage)
{
    char text[96];
    kernel_read(thread->path, "schedstat", text, sizeof text);
    usage->cpu_wait_ns = kernel_column(text, 1);
}

static void thread_read_stat(const ProcDirectory *thread, Usage *usage)
{
    char text[1024];
    kernel_read(thread->path, "stat", text, sizeof text);
    /* The name may itself hold blanks and parentheses. */
    const char *name_end = strrchr(text, ')');
    if (name_end == nullptr)
        return;
    int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
    usage->minor_faults = kernel_column(name_end + 1, STAT_MINOR);
    usage->major_faults = kernel_column(name_end + 1, STAT_MAJOR);
    usage->system_ns = scaled(kernel_column(name_end + 1, STAT_SYSTEM), tick_ns);
    if (io_wait_is_measured())
        usage->io_wait_ns = scaled(kernel_column(name_end + 1, STAT_IO_WAIT), tick_ns);
}

void thread_read_io(const ProcDirectory *thread, Usage *usage)
{
    char text[512];
    kernel_read(thread->path, "io", text, sizeof text);
    usage->read_bytes = kernel_field(text, "read_bytes");
    usage->write_bytes = kernel_field(text, "write_bytes");
    usage->cancelled_write_bytes = kernel_field(text, "cancelled_write_bytes");
}

Usage thread_read_usage(pid_t pid, pid_t tid)
{
    ProcDirectory thread = thread_directory(pid, tid);
    Usage usage = USAGE_UNKNOWN;
    thread_read_status(&thread, &usage);
    thread_read_schedstat(&thread, &usage);
    thread_read_stat(&thread, &usage);
    thread_read_io(&thread, &usage);
    return usage;
}

int64_t process_rss_bytes(const ProcDirectory *process)
{
    char text[128];
    kernel_read(process->path, "statm", text, sizeof text);
    return scaled(kernel_column(text, 1), getpagesize());
}

int64_t process_cpu_ns(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : UNKNOWN;
}

bool process_is_running(pid_t pid, int64_t min_age_ns)
{
    char text[1024];
    kernel_read(process_directory(pid).path, "stat", text, sizeof text);
    const char *name_end = strrchr(text, ')');
    if (name_end == nullptr)
        return process_cpu_ns(pid) != UNKNOWN; /* /proc may hide it */
    int64_t start_ns = kernel_column(name_end + 1, STAT_START) * (NS_PER_S / sysconf(_SC_CLK_TCK));
    bool is_dead = name_end[2] == 'Z' && kernel_column(name_end + 1, STAT_THREADS) <= 1;
    return !is_dead && clock_read_ns(CLOCK_BOOTTIME) - start_ns >= min_age_ns;
}

Usage process_read_usage(pid_t pid)
{
    Usage total = USAGE_UNKNOWN;
    g_autofree char *tasks = g_strdup_printf("/proc/%d/task", pid_in_proc(pid));
    g_autoptr(GDir) threads = g_dir_open(tasks, 0, nullptr);
    for (const char *tid; threads != nullptr && (tid = g_dir_read_name(threads)) != nullptr;) {
        Usage thread = thread_read_usage(pid, pid_from_proc((pid_t)kernel_number(tid)));
        usage_fold(&total, &thread);
    }
    total.cpu_ns = process_cpu_ns(pid);
    total.system_ns = MIN(total.system_ns, total.cpu_ns);
    return total;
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

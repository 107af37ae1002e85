#include "collectors/proc/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/decimal.h"
#include "base/fd.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/pid_namespace.h"

/* The fields of the stat file, as proc_pid_stat(5) numbers them. */
enum {
    STAT_PPID = 4,
    STAT_PGRP = 5,
    STAT_SESSION = 6,
    STAT_FLAGS = 9,
    STAT_MINFLT = 10,
    STAT_MAJFLT = 12,
    STAT_UTIME = 14,
    STAT_STIME = 15,
    STAT_CUTIME = 16,
    STAT_CSTIME = 17,
    STAT_NUM_THREADS = 20,
    STAT_STARTTIME = 22,
    STAT_PROCESSOR = 39,
    STAT_BLKIO_TICKS = 42,
};
enum { PF_FORKNOEXEC = 0x40, PF_KTHREAD = 0x200000 };

ProcPath process_directory(pid_t pid)
{
    return proc_numbered("/proc", pid_in_proc(pid));
}

ProcPath proc_file(const char *directory, const char *name)
{
    ProcPath file;
    kernel_path(file.path, sizeof file.path, directory, name);
    return file;
}

ProcPath proc_numbered(const char *directory, int64_t number)
{
    char name[MAX_DECIMAL_LENGTH + 1] = "";
    return proc_file(directory, decimal_before(name + MAX_DECIMAL_LENGTH, number));
}

GArray *proc_list(const char *directory)
{
    GArray *numbers = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GDir) entries = g_dir_open(directory, 0, nullptr);
    for (const char *name; entries != nullptr && (name = g_dir_read_name(entries)) != nullptr;) {
        int64_t number = kernel_number(name);
        if (number != UNKNOWN)
            g_array_append_val(numbers, number);
    }
    return numbers;
}

int64_t proc_field(const char *directory, const char *name, const char *key)
{
    char text[PROC_STATUS_BYTES];
    kernel_read(directory, name, text, sizeof text);
    return kernel_field(text, key);
}

bool status_lists_signal(const char *status, const char *field, int signal)
{
    char heading[16];
    g_snprintf(heading, sizeof heading, "\n%s:", field);
    const char *line = strstr(status, heading);
    return line != nullptr && signal > 0 && signal < NSIG &&
           (strtoull(line + strlen(heading), nullptr, 16) >> (signal - 1) & 1) != 0;
}

ProcStat proc_read_stat(const char *directory)
{
    char text[1024];
    kernel_read(directory, "stat", text, sizeof text);
    /* "PID (NAME) STATE 1 2 3", where the name may itself hold blanks and parentheses. */
    char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (name == nullptr || name_end == nullptr || strlen(name_end) < strlen(") S"))
        return (ProcStat){};
    int64_t fields[STAT_BLKIO_TICKS + 1], tick_ns = proc_tick_ns();
    char state = name_end[2], *at = name_end + strlen(") S");
    for (int i = STAT_PPID; i <= STAT_BLKIO_TICKS; i++)
        fields[i] = strtoll(at, &at, 10);
    ProcStat stat = {
        .state = state,
        .is_running = state != 'Z' || fields[STAT_NUM_THREADS] > 1,
        .has_execed = (fields[STAT_FLAGS] & PF_FORKNOEXEC) == 0,
        .is_kernel_thread = (fields[STAT_FLAGS] & PF_KTHREAD) != 0,
        .pid = kernel_number(text),
        .parent = fields[STAT_PPID],
        .process_group = fields[STAT_PGRP],
        .session = fields[STAT_SESSION],
        .core = (int)fields[STAT_PROCESSOR],
        .thread_count = fields[STAT_NUM_THREADS],
        .start_ns = fields[STAT_STARTTIME] * tick_ns,
        .user_ns = fields[STAT_UTIME] * tick_ns,
        .system_ns = fields[STAT_STIME] * tick_ns,
        .reaped_cpu_ns = (fields[STAT_CUTIME] + fields[STAT_CSTIME]) * tick_ns,
        .reaped_system_ns = fields[STAT_CSTIME] * tick_ns,
        .io_wait_ns = fields[STAT_BLKIO_TICKS] * tick_ns,
        .minor_faults = fields[STAT_MINFLT],
        .major_faults = fields[STAT_MAJFLT],
    };
    *name_end = '\0';
    g_strlcpy(stat.name, name + 1, sizeof stat.name);
    return stat;
}

int64_t proc_tick_ns(void)
{
    return NS_PER_S / sysconf(_SC_CLK_TCK);
}

int64_t proc_age_ns(const ProcStat *stat)
{
    return clock_read_ns(CLOCK_BOOTTIME) - stat->start_ns;
}

Usage proc_read_io(const char *directory)
{
    char text[512];
    kernel_read(directory, "io", text, sizeof text);
    Usage usage = USAGE_UNKNOWN;
    usage.read_bytes = kernel_field(text, "read_bytes");
    usage.write_bytes = kernel_field(text, "write_bytes");
    usage.cancelled_write_bytes = kernel_field(text, "cancelled_write_bytes");
    return usage;
}

ProcMemory proc_read_memory(const char *directory)
{
    char text[128];
    if (!kernel_read(directory, "statm", text, sizeof text))
        return (ProcMemory){UNKNOWN, UNKNOWN, UNKNOWN};
    int64_t page_bytes = getpagesize();
    return (ProcMemory){kernel_column(text, 0) * page_bytes, kernel_column(text, 1) * page_bytes,
                        kernel_column(text, 2) * page_bytes};
}

int proc_open_schedstat(const char *directory)
{
    return kernel_open(directory, "schedstat", O_RDONLY);
}

int64_t proc_reread_cpu_wait_ns(int schedstat)
{
    char text[96];
    kernel_reread(schedstat, text, sizeof text);
    return kernel_column(text, 1);
}

int64_t proc_read_cpu_wait_ns(const char *directory)
{
    g_auto(Fd) schedstat = proc_open_schedstat(directory);
    return proc_reread_cpu_wait_ns(schedstat);
}

#include "wrapper/governor/gauges.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "collectors/kernel_text.h"
#include "collectors/timed/limit_watch.h"

struct MemoryGauge {
    Host host;
    LimitWatch *limit;
    int meminfo_fd;
};

MemoryGauge *memory_gauge_new(const Build *build)
{
    MemoryGauge *gauge = g_new0(MemoryGauge, 1);
    int64_t total_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    gauge->host.memory_bytes = limits_tighter(total_bytes, build->limits.memory_bytes);
    gauge->limit = limit_watch_new(build, &gauge->host);
    gauge->meminfo_fd = kernel_open("/proc", "meminfo", O_RDONLY);
    return gauge;
}

void memory_gauge_free(MemoryGauge *gauge)
{
    limit_watch_free(gauge->limit);
    if (gauge->meminfo_fd >= 0)
        close(gauge->meminfo_fd);
    g_free(gauge);
}

int64_t memory_gauge_read(MemoryGauge *gauge, int64_t job_bytes)
{
    char meminfo[256]; /* it is on the third line */
    kernel_reread(gauge->meminfo_fd, meminfo, sizeof meminfo);
    int64_t available_bytes = MAX(kernel_field(meminfo, "MemAvailable") * 1024, UNKNOWN);
    int64_t free_bytes = limits_tighter(available_bytes, limit_watch_read(gauge->limit));
    return limits_tighter(gauge->host.memory_bytes,
                          free_bytes != UNKNOWN ? free_bytes + job_bytes : UNKNOWN);
}

static bool would_end_it(const char *status, int signal)
{
    switch (signal) {
    case SIGHUP:
    case SIGINT:
    case SIGQUIT:
    case SIGTERM:
        return true; /* a handler of these mostly cleans up and exits */
    case SIGCHLD:
    case SIGCONT:
    case SIGSTOP:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
    case SIGURG:
    case SIGWINCH:
        return false;
    default:
        return !status_lists_signal(status, "SigCgt", signal);
    }
}

static bool is_told_to_end(const char *status)
{
    if (strstr(status, "\nSigPnd:\t0000000000000000\nShdPnd:\t0000000000000000\n") != nullptr)
        return false;
    for (int signal = 1; signal < NSIG; signal++) {
        if ((status_lists_signal(status, "ShdPnd", signal) ||
             status_lists_signal(status, "SigPnd", signal)) &&
            !status_lists_signal(status, "SigIgn", signal) && would_end_it(status, signal))
            return true;
    }
    return false;
}

ProcessStatus process_read_status(pid_t pid)
{
    char text[PROC_STATUS_BYTES];
    kernel_read(process_directory(pid).path, "status", text, sizeof text);
    int64_t anonymous_kib = kernel_field(text, "RssAnon");
    if (anonymous_kib == UNKNOWN)
        return (ProcessStatus){.own_bytes = UNKNOWN};
    return (ProcessStatus){
        .own_bytes = (anonymous_kib + kernel_field(text, "RssShmem")) * 1024,
        .file_bytes = kernel_field(text, "RssFile") * 1024,
        /* A stop for the tracer is over in a moment. */
        .is_runnable =
            strstr(text, "\nState:\tR") != nullptr || strstr(text, "\nState:\tt") != nullptr,
        .waits_for_disk = strstr(text, "\nState:\tD") != nullptr,
        .is_told_to_end = is_told_to_end(text),
    };
}

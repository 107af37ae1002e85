#include "wrapper/governor/gauges.h"

#include <signal.h>
#include <string.h>

#include "collectors/kernel_text.h"
#include "collectors/timed/limit_watch.h"
#include "collectors/timed/machine.h"

struct MemoryGauge {
    Host host;
    HostMemory *memory;
    LimitWatch *limit;
};

MemoryGauge *memory_gauge_new(const Build *build)
{
    MemoryGauge *gauge = g_new0(MemoryGauge, 1);
    gauge->memory = host_read_capacity(&gauge->host, &build->limits);
    gauge->limit = limit_watch_new(build, &gauge->host);
    return gauge;
}

void memory_gauge_free(MemoryGauge *gauge)
{
    limit_watch_free(gauge->limit);
    host_memory_free(gauge->memory);
    g_free(gauge);
}

const Host *memory_gauge_host(const MemoryGauge *gauge)
{
    return &gauge->host;
}

int64_t memory_gauge_read(MemoryGauge *gauge, int64_t job_bytes)
{
    int64_t free_bytes =
        limits_tighter(host_memory_available_bytes(gauge->memory), limit_watch_read(gauge->limit));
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

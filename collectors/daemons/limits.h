/* A daemon's own limits, and the kernel's counters for them. The build's cgroup and its cores say
 * nothing of a process that is outside them. */
#pragma once

#include "collectors/timed/limit_watch.h"

/* It points into itself, so it must not be moved. */
typedef struct {
    Build build;
    CollectorContext context;
    void *counters;
    void *cores; /* null where they are the build's */
    LimitWatch *limit_watch;
} DaemonLimits;

void daemon_limits_open(DaemonLimits *limits, const CollectorContext *of_build, pid_t pid);
/* Sets the DAEMON_LIMITS of `daemon`. */
void daemon_limits_describe(const DaemonLimits *limits, Daemon *daemon);
/* Sets the DAEMON_LIMIT_COUNTERS and DAEMON_LIMIT_LEVELS of `row`. */
void daemon_limits_read(const DaemonLimits *limits, DaemonSample *row);
void daemon_limits_clear(DaemonLimits *limits);

/* A daemon's own limits, and the kernel's counters for them. The build's cgroup and its cores say
 * nothing of a process that is outside them. */
#pragma once

#include "collectors/timed/limit_watch.h"

/* It must stay where it is. */
typedef struct {
    Build build;
    CollectorContext context;
    void *counters;
    void *cores; /* null where they are the build's */
    LimitWatch *limit_watch;
} Confines;

void confines_open(Confines *confines, const CollectorContext *of_build, pid_t pid);
/* Sets the DAEMON_LIMITS of `daemon`. */
void confines_describe(const Confines *confines, Daemon *daemon);
/* Sets the DAEMON_LIMIT_COUNTERS and DAEMON_LIMIT_LEVELS of `row`. */
void confines_read(const Confines *confines, DaemonSample *row);
void confines_clear(Confines *confines);

/* Finds the forks, execs and exits of process trees by polling /proc, on a thread of its own. It is
 * the `sample` method, and it takes over the programs that ptrace must let go of. */
#pragma once

#include "collectors/collector.h"

typedef struct ProcPoller ProcPoller;

/* Whatever the thread `tracer` traces is left to it. With 0 there is no tracer, and the orphans
 * that the command's parent adopts are polled too. */
ProcPoller *proc_poller_new(const CollectorContext *context, pid_t tracer, GError **error);
/* Polls a process of the table, and its descendants from now on. `exec` is the one that it has just
 * made, or null. */
void proc_poller_add(ProcPoller *poller, LiveProcess process, const RawExec *exec);
/* Polls a last time, and so ends the processes that have gone. */
void proc_poller_free(void *state);

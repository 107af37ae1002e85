/* What the parts of the tracer share. */
#pragma once

#include "collectors/ptrace/kernel.h"
#include "collectors/ptrace/tracees.h"

typedef struct {
    pid_t tid;
    int signal;         /* to deliver */
    bool job_control;   /* it would have stopped without us too */
    bool cannot_detach; /* a later stop will serve better */
    bool is_first;      /* of a task that may not have been met */
    pid_t awaited;      /* a task that must be detached first, or 0 */
    int64_t deadline_ns;
} Stop;

typedef struct {
    TraceKernel *kernel;
    Recorder *recorder;
    Tracees tracees;
    pid_t newborn;        /* in its first stop, while we look at one more event */
    GHashTable *newborns; /* tasks that have been resumed once, before we knew whose they are */
    GHashTable *spared;   /* at the end: tasks that are left asleep, for the kernel to let go of */
    GArray *held;         /* of Stop */
    bool leaving;
} Tracer;

static inline Tracee *find(const Tracer *tracer, pid_t tid)
{
    return tracees_find(&tracer->tracees, tid);
}

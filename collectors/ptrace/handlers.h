/* What each kind of stop means for the recording, and for the task. A handler resumes nothing: it
 * only changes the Stop, or the state of a tracee. */
#pragma once

#include "collectors/declared/dependency_files.h"
#include "collectors/proc/poller.h"
#include "collectors/ptrace/file_stops.h"
#include "collectors/ptrace/holding.h"
#include "collectors/ptrace/load.h"
#include "collectors/ptrace/tracees.h"

typedef struct {
    pid_t tid;
    int signal;         /* to deliver */
    bool job_control;   /* it would have stopped without us too */
    bool cannot_detach; /* a later stop will serve better */
    bool dies_untraced; /* it is to be detached, though its other threads are not */
    bool is_first;      /* of a task that may not be known yet */
    bool may_last;      /* it has nothing to deliver, and is in no call that has yet to end */
    pid_t awaited;      /* a task that must be detached first, or 0 */
    int64_t deadline_ns;
} Stop;

typedef struct {
    const CollectorContext *context;
    Tracees tracees;
    DependencyFiles *dependencies;
    FileStops *file_stops;     /* null unless every call is watched for its files */
    ProcPoller *poller;        /* started when first needed */
    pid_t new_task;            /* in its first stop, while we look at one more event */
    GHashTable *unknown_tasks; /* that have been resumed once, before we knew whose they are */
    GArray *deferred;          /* of Stop: those that are resumed a moment later */
    int call_stops;            /* for files, since a wait last found no task stopped */
    Holding holding;
    TracerLoad load;
    Shedding shedding; /* as the load has it, within what this build allows */
} Tracer;

static inline Tracee *tracer_find(const Tracer *tracer, pid_t tid)
{
    return tracees_find(&tracer->tracees, tid);
}

/* Before its first thread is detached: has it polled from now on, or measures it if the build is
 * over. `exec` is the one that it has just made, or null. */
void tracer_hand_over(Tracer *tracer, Tracee *tracee, const RawExec *exec);
/* For a task that reports before its creator's fork does. Holding it until then would hang it,
 * should the creator be killed first. Null for a thread of a process that was let go. */
Tracee *tracer_add_unknown_task(Tracer *tracer, pid_t tid);

void handle_fork(Tracer *tracer, Tracee *creator, pid_t tid);
/* Fills in `exec`, which is for the caller to record. */
void handle_exec(Tracer *tracer, Tracee *tracee, const TraceEvent *event, RawExec *exec);
void handle_call(Tracer *tracer, Tracee *tracee, Stop *stop);
void handle_exit_begun(Tracer *tracer, Tracee *tracee, const TraceEvent *event, Stop *stop);
void handle_death(Tracer *tracer, const TraceEvent *event);

/* Keeps processes in a ptrace stop for as long as a governor wants. Their parents cannot see such a
 * stop, and the kernel ends it if the tracer dies. */
#pragma once

#include "collectors/holder.h"
#include "collectors/ptrace/tracees.h"

typedef struct {
    const Holder *holder;    /* null in a build that is not governed */
    GArray *parked;          /* of pid_t: the tasks that have been left in a stop */
    GHashTable *interrupted; /* the tasks that have yet to go on from the stop that we asked for */
    GArray *orders;
    bool command_is_stopped; /* by job control */
    int64_t due_ns;          /* of the holder's next decision */
} Holding;

Holding holding_new(const Holder *holder);
void holding_clear(Holding *holding);

/* For a task that is about to be resumed. True if it must stay in its stop instead. It can stay
 * only in one that `may_last`; from any other it is made to stop again. */
bool holding_keeps(Holding *holding, const Tracees *tracees, pid_t tid, bool may_last);
/* A parked task that has an event has been killed. */
void holding_note_event(Holding *holding, const TraceEvent *event);
/* Carries out the holder's orders. A new array of the tasks to resume, or null. */
GArray *holding_update(Holding *holding, Tracees *tracees);

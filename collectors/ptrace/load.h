/* Measures how long processes wait for the tracer, and decides what it must leave undone so that
 * they stop queueing. This reads no clock, and no file. */
#pragma once

#include "recording/model/schema.h"

/* Totals since the thread started. */
typedef struct {
    int64_t cpu_ns;
    int64_t queued_ns; /* for a core */
} ThreadTimes;

typedef struct {
    int64_t window_start_ns;
    ThreadTimes at_window_start;
    int64_t serving_ns;   /* in this window */
    int64_t ended_cpu_ns; /* of the processes that have ended in it; the caller adds to this */
    int64_t saturated_ns; /* so far, beyond the share that is tolerated */
    int64_t stopped_ns;   /* summed over the processes */
    Shedding most_shed;
} TracerLoad;

/* True if it is time to end the window. */
bool load_note_stop(TracerLoad *load, int64_t served_from_ns, int64_t now_ns);
/* `waiting` tasks are stopped at this moment, and have yet to be served. */
Shedding load_end_window(TracerLoad *load, int64_t now_ns, ThreadTimes times, int waiting);

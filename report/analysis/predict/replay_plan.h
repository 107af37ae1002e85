/* One order of the job graph, turned round: for each thing that happens, who was waiting for it. */
#pragma once

#include "report/analysis/predict/replay.h"

/* What a job can wait for: another's end; that and the end of all before it; or its opening, which
 * is when a driver can start its jobs, or when any other job has its interface out. */
typedef enum { SIGNAL_ENDED, SIGNAL_ALL_ENDED, SIGNAL_OPENED, SIGNAL_COUNT } Signal;

struct Replay {
    const Graph *graph;
    const Demand *demands;
    uint32_t *first_waiter; /* by job and signal */
    int32_t *waiters;
    int32_t *wait_counts;
    int32_t *ended_after; /* the reverse of Job.ended_before */
};

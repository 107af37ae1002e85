/* Decides what each job waits for, in each of the three orders. Where every slot was taken the
 * timing tells nothing, and the orders guess differently. */
#pragma once

#include "report/analysis/graph/graph.h"

/* What its siblings had done when a job started. */
typedef struct {
    int32_t ended_count;
    int32_t awaited_count; /* how many had ended when the driver last had to wait for one */
    bool drained;          /* no other was running then */
} Timing;

/* Takes one driver's jobs in order of their start and of their end, and each job's timing. */
void waits_add_edges(Graph *graph, const Job *driver, const int32_t *started, const int32_t *ended,
                     const Timing *timings);

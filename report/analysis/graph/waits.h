/* Decides what each job waits for, in each of the three orders. Where every slot was taken the
 * timing tells nothing, and the orders guess differently. */
#pragma once

#include "report/analysis/graph/graph.h"

/* What its siblings had done when a job started. */
typedef struct {
    int32_t ended_count;
    int32_t awaited_count; /* how many had ended when the driver last had to wait for one */
    bool drained;          /* no other was running then */
    bool ran_alone;        /* from its start to its end */
} Timing;

/* Takes the timing of each job. */
void waits_add_edges(Graph *graph, const Timing *timings);

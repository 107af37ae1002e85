/* When each job could have started, and what it waited for until then and after. */
#pragma once

#include "report/analysis/graph/graph.h"

typedef struct {
    int64_t ready_ns;    /* UNKNOWN for a job that its parent could not have started sooner */
    int32_t awaited;     /* the last job that it needed; NONE if it was ready with its driver */
    const Edge *edge;    /* from that job, or null */
    int64_t slotless_ns; /* from then to its start, for how long every slot was taken */
} Readiness;

/* A new array, by job. It goes by the loose order, in which an edge has some evidence. */
Readiness *readiness_find(const Graph *graph);

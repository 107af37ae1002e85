/* Finds the drivers that run their children in slots. */
#pragma once

#include "report/analysis/graph/graph.h"

/* How one invocation runs its children. */
typedef struct {
    int32_t inner_pool; /* the pool that they run in, or NONE */
    bool schedules;
    bool holds_scheduler;  /* it is one, or has one beneath it */
    bool starts_each_line; /* of a recipe as a child of its own */
} Scheduling;

/* Fills in the pools. Returns a new array, with an entry for each invocation. */
Scheduling *pools_find(Graph *graph);

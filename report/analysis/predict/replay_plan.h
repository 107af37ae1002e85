/* One order of the job graph with its edges reversed: for each event, the jobs that wait for it. */
#pragma once

#include "report/analysis/graph/graph.h"

typedef struct {
    int32_t job;
    uint32_t next; /* another waiter for the same event, or 0 */
} Waiter;

typedef struct {
    const Graph *graph;
    uint32_t (*first_waiter)[JOB_EVENT_COUNT]; /* by job; 0 for none */
    Waiter *waiters;
    int32_t *wait_counts; /* by job: the events that it waits for */
    int32_t *ended_after; /* the reverse of Job.ended_before */
} ReplayPlan;

/* Borrows the graph. */
ReplayPlan *replay_plan_new(const Graph *graph, Order order);
void replay_plan_free(ReplayPlan *plan);

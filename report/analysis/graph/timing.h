/* Reads what the timing shows of the order of jobs: when each started, and whether a slot was free.
 * A scheduler that leaves a slot free has nothing ready. So all that it starts later needed a job
 * that was running then. */
#pragma once

#include "report/analysis/graph/graph.h"

/* Also sets each job's dispatch_ns and full_ns, and each pool's peak_jobs. It corrects the slots of
 * a pool that ran more jobs than its tool's default allows. */
void timing_add_edges(Graph *graph);

/* The pass that groups invocations into jobs, and works out their order. */
#pragma once

#include "report/analysis/graph/graph.h"

Graph *graph_build(const Invocations *invocations);
/* Quicker: only the jobs and pools, without edges, timing or the critical path. */
Graph *graph_build_jobs(const Invocations *invocations);
void graph_free(Graph *graph);

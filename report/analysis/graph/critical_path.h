/* The longest chain of jobs that each needed the one before: what no number of cores shortens. */
#pragma once

#include "report/analysis/graph/graph.h"

/* Fills in Graph.critical_path, from the edges of ORDER_LIKELY. */
void critical_path_find(Graph *graph);

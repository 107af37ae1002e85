/* Finds the jobs that read what an earlier job wrote, going by the files that commands name. */
#pragma once

#include "report/analysis/graph/graph.h"

/* Also sets each job's inputs_made_ns. */
void files_add_edges(Graph *graph);

/* Sorts the runs of a history into series: those of one build on one kind of host. */
#pragma once

#include "report/analysis/trend/trend_run.h"

/* Takes the runs in order of rank, and gives a new array with an array of runs for each series.
 * It reads as many runs in full as the budget allows, and links those that follow each other. */
GPtrArray *group_runs(const GPtrArray *runs, const RunReader *reader);

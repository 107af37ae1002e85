/* Follows the heaviest stages through the runs of a series. */
#pragma once

#include "report/analysis/trend/trend_run.h"

/* One stage over the runs of a series, on a quiet host of the usual speed. */
typedef struct {
    const char *name;
    double *values[FIGURE_COUNT]; /* NAN for a run that was not read in full */
} StageCurves;

/* A new array of StageCurves, for the heaviest stages of the latest run that was read in full. */
GArray *stage_curves_find(const GPtrArray *runs);

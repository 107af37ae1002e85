/* Measures what a limit on the build or on stages is about, in a build and in its baseline. */
#pragma once

#include "report/analysis/check/budget.h"
#include "report/analysis/compare/run_set.h"

/* A stage, an invocation or the build, as one limit sees it. Values are in the metric's unit. */
typedef struct {
    const char *name;  /* "" for the build */
    const char *stage; /* of an invocation; otherwise null */
    int64_t actual;
    int64_t allowed;
    int64_t baseline; /* UNKNOWN unless the limit is on growth */
} Measurement;

/* A new array of Measurement, each with just its interned name and its actual value: one for the
 * build, or one for each name under which the limit covers stages. */
GArray *subjects_of(const Profile *profile, const Limit *limit);

/* Adds a run to the set, and keeps its value of each subject whose growth one of `limits` bounds.
 */
void baseline_add_run(RunSet *baseline, const GArray *limits, const Profile *profile);
/* The median over the runs, or null where none had that subject. */
const int64_t *baseline_value(const RunSet *baseline, const char *subject, MetricId metric);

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
    int64_t baseline; /* UNKNOWN unless the limit is on growth, like the next */
    int64_t expected; /* the baseline, had it met the machine that this build did */
    double slowdown;  /* by which the cores lengthened its CPU time; 1 without a baseline */
} Measurement;

/* A new array of Measurement, each with just its interned name, its actual value and its slowdown:
 * one for the build, or one for each name under which the limit covers stages. `stage_work_s` is as
 * in WorkDiff, or null. */
GArray *subjects_of(const Profile *profile, const Limit *limit, const double *stage_work_s);

/* Adds a run to the set, and keeps its value of each subject whose growth one of `limits` bounds.
 * The latest run comes first. Of the others, only those that repeat its work count. */
void baseline_add_run(RunSet *baseline, const GArray *limits, const Profile *profile);
/* Over the runs: the mean of CPU time, as for their items, and the median of all else. False where
 * none had that subject. */
bool baseline_value(const RunSet *baseline, const char *subject, MetricId metric, int64_t *value);

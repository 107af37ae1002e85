/* Tells work that changed between two builds from a machine that ran all of it at another speed. */
#pragma once

#include <math.h>

#include "report/analysis/compare/pairs.h"
#include "report/analysis/compare/run_set.h"

/* Heat, a core's twin thread and other guests slow even a steady machine by this share. */
constexpr double STEADY_DRIFT_SHARE = 0.2;

/* Ratios are B over A. */
typedef struct {
    const RunSet *a; /* borrowed */
    const RunSet *b;
    GArray *pairs; /* of Pair: their invocations */
    bool related;
    bool same_cpu_model;

    /* Medians over the matched invocations, which a few changed files do not move. */
    double median_cpu_ratio;
    double median_rss_ratio;
    double scatter; /* the standard deviation of the logarithms of their CPU ratios */

    double cpu_time_ratio; /* over all unchanged work; NAN where there is next to none */
    size_t changed_count;  /* items that changed, appeared or vanished */
    double changed_wall_s; /* the most wall time that those can have added, or saved */
} WorkDiff;

WorkDiff work_diff_between(const RunSet *a, const RunSet *b);
void work_diff_clear(WorkDiff *diff);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkDiff, work_diff_clear)

/* By how much chance can move one invocation away from the median: four standard deviations. */
static inline double scatter_ratio(const WorkDiff *diff)
{
    return exp(4 * diff->scatter);
}

/* Whether the pair's CPU time is further from the median ratio than a rerun's would be. */
bool work_changed(const WorkDiff *diff, const Pair *pair);
/* The longest that B's item might take by chance, where `expected_s` is usual. */
double longest_rerun_s(const WorkDiff *diff, const Pair *pair, double expected_s);

/* B's CPU time for the work that it shares with A, over A's; 0 if they share next to none. */
double cpu_time_ratio(const Profile *a, const RunSet *b);

/* The runs that limits on growth are counted from. It keeps nothing of their profiles. */
#pragma once

#include "report/analysis/check/budget.h"
#include "report/analysis/compare/run_set.h"

typedef struct {
    const GArray *limits; /* of Limit; borrowed */
    RunSet *set;
    GHashTable *values; /* for each metric of each subject, an array with that of each run */
} Baseline;

Baseline *baseline_new(const char *name, const GArray *limits);
void baseline_add_run(Baseline *baseline, const Profile *profile);
void baseline_free(Baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

/* The median over the runs, or null where none had that subject. */
const int64_t *baseline_value(const Baseline *baseline, const char *subject, MetricId metric);

/* Finds each invocation something in the baseline to be measured against. */
#pragma once

#include "report/analysis/compare/pairs.h"

typedef struct {
    Pair pair;              /* `a` is null for an item that is new */
    const WorkItem *repeat; /* a new item that builds B's file once more, or null */
} Counterpart;

/* Of all the builds of one file, or of one run of another program on average. It is UNKNOWN where
 * it was not measured. `repeat` may be null. */
int64_t counterpart_value(const WorkItem *item, const WorkItem *repeat, MetricId metric);

/* A Counterpart for each item of B. One whose arguments changed beyond recognition is set against
 * the costliest run of the same program that B no longer has. */
GArray *counterparts_find(const GArray *pairs, MetricId metric);

/* Pairs the work items of two builds. */
#pragma once

#include <glib.h>

#include "report/analysis/compare/work_item.h"

/* Less CPU time than this is next to no work. */
constexpr double LEAST_WORK_S = 0.05;

/* For work that only one build did, the other item is null and `match` is MATCH_COUNT. */
typedef struct {
    const WorkItem *a;
    const WorkItem *b;
    Match match;
} Pair;

/* B's item, or A's where B has none. */
static inline const WorkItem *pair_item(const Pair *pair)
{
    return pair->b ?: pair->a;
}

/* An array of Pair, in which each WorkItem of `a` and of `b` appears once. Those without a
 * partner come last. */
GArray *pairs_find(WorkItems a, WorkItems b);

/* Whether the two seem to be builds of the same thing. */
bool pairs_are_related(const GArray *pairs);

/* Pairs the work items of two builds. */
#pragma once

#include <glib.h>

#include "report/analysis/compare/work_item.h"

/* Less CPU time than this is next to no work. */
constexpr double LEAST_WORK_S = 0.05;

/* One compiler's peak RSS on one input varies by 2%. More than this shows that the work changed. */
constexpr double UNCHANGED_RSS_RATIO = 1.06;

/* Whether an invocation did the same work in both builds, going by what it was given. */
typedef enum : uint8_t {
    CHANGE_UNKNOWN, /* its command is the same, but not all that it read is known */
    CHANGE_NONE,    /* its command and all that it read are the same: it is a control */
    CHANGE_KNOWN,   /* either differs, or only one build ran it */
    CHANGE_COUNT
} Change;

/* For work that only one build did, the other item is null and `match` is MATCH_COUNT. */
typedef struct {
    const WorkItem *a;
    const WorkItem *b;
    Match match;
    Change change; /* unknown until changes_find has set it */
} Pair;

/* B's item, or A's where B has none. */
static inline const WorkItem *pair_item(const Pair *pair)
{
    return pair->b ?: pair->a;
}

static inline bool pair_ran_equally_often(const Pair *pair)
{
    return pair->match < MATCH_COUNT &&
           pair->a->values[ITEM_INVOCATIONS] == pair->b->values[ITEM_INVOCATIONS];
}

/* And with options that cost the same. */
static inline bool pair_is_same_task(const Pair *pair)
{
    return pair_ran_equally_often(pair) && pair->a->cost_options == pair->b->cost_options;
}

/* The most invocations that either item stands for. */
static inline double pair_count(const Pair *pair)
{
    return MAX(item_value(pair->a, ITEM_INVOCATIONS), item_value(pair->b, ITEM_INVOCATIONS));
}

static inline double pair_rss_ratio(const Pair *pair)
{
    return item_value(pair->b, METRIC_MEMORY) / item_value(pair->a, METRIC_MEMORY);
}

/* An array of Pair, in which each WorkItem of `a` and of `b` appears once. Those without a
 * partner come last. */
GArray *pairs_find(WorkItems a, WorkItems b);

/* Whether the two seem to be builds of the same thing. */
bool pairs_are_related(const GArray *pairs);

/* What a build may use, and by how much it may grow. */
#pragma once

#include "recording/model/usage.h"

/* Far above any real figure, and safe to convert to an integer. */
constexpr double LARGEST_FIGURE = 0x1p62;

typedef enum { SCOPE_BUILD, SCOPE_STAGE, SCOPE_INVOCATION } Scope;

typedef struct {
    Scope scope;
    const char *stage; /* of SCOPE_STAGE: a path such as "stage2/gcc", which may have wildcards */
    MetricId metric;
    int64_t most;  /* in the metric's unit; UNKNOWN for a limit on growth */
    double growth; /* the fraction by which it may exceed the baseline */
} Limit;

static inline bool limit_is_on_growth(const Limit *limit)
{
    return limit->most == UNKNOWN;
}

/* The key that limits a metric in the config file, or null where none does. */
static inline const char *budget_key(MetricId metric, Scope scope)
{
    if (metric == METRIC_MEMORY)
        return scope == SCOPE_INVOCATION ? "peak_rss" : "peak_memory";
    if (metric == METRIC_OF(write_bytes))
        return "written";
    bool recorded = metric >= METRIC_USAGE && metric != METRIC_OF(peak_rss_bytes);
    return recorded || metric == METRIC_WALL ? METRICS[metric].name : nullptr;
}

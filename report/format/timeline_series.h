/* What the trace and the page plot over time: counters as rates, and levels. */
#pragma once

#include "recording/model/usage.h"
#include "report/analysis/verdict/timeline.h"

typedef struct {
    const char *key;
    size_t offset; /* in Slice */
    double per_ns; /* multiplies a count per nanosecond; 0 for a level */
} Series;

/* The last has no key. */
extern const Series TIMELINE_SERIES[];

/* To three decimals at most, or NaN where it is unknown. */
double series_value(const Series *series, const Slice *slice);

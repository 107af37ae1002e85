/* What a slice of the timeline shows as a graph: its counters per second, and its levels. */
#pragma once

#include "report/analysis/verdict/verdict.h"

typedef struct {
    const char *key;
    size_t offset; /* in Slice */
    double per_ns; /* what one a nanosecond comes to; 0 for a level */
} Chart;

enum { GRAPH_COUNT = 6 };
extern const Chart GRAPHS[GRAPH_COUNT];

/* To three decimals at most, or NaN where it is unknown. */
double graph_value(const Chart *graph, const Slice *slice);

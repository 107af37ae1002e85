/* What the trace and the page draw along a time axis: counters as rates, levels, and invocations in
 * lanes. */
#pragma once

#include "report/analysis/profile.h"

typedef struct {
    const char *key;
    size_t offset; /* in Slice */
    double per_ns; /* multiplies a count per nanosecond; 0 for a level */
} Series;

/* The last has no key. */
extern const Series TIMELINE_SERIES[];

/* In one of the profile's slices: to three decimals at most, or NaN where it is unknown. */
double series_value(const Series *series, const Profile *profile, const Slice *slice);

/* A new array with each invocation's lane: the lowest that was free when it started. Drivers have
 * lanes of their own, also counted from 0. */
int32_t *lanes_assign(const Profile *profile);

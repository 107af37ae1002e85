/* A measured change, and how far to trust it. */
#pragma once

#include <math.h>

/* A difference of logarithms, with its standard error. That is infinite where nothing is known. */
typedef struct {
    double size;
    double error;
} Estimate;

constexpr Estimate NO_ESTIMATE = {0, INFINITY};

static inline double estimate_weight(Estimate estimate)
{
    return 1 / (estimate.error * estimate.error);
}

/* The square of its t statistic: how much better it explains the data than no change does. */
static inline double estimate_gain(Estimate estimate)
{
    return estimate.size * estimate.size * estimate_weight(estimate);
}

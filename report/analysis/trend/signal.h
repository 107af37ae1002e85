/* One figure over a series of runs, as logarithms, so that a difference is a ratio. This and
 * steps.h and growth.h are statistics alone, and know nothing of builds. */
#pragma once

#include <glib.h>
#include <math.h>

#include "base/estimate.h"

typedef struct {
    double value;
    double doubt; /* an error that it may have beyond the signal's noise */
    /* The change from the point before, measured in a way that does not share the values' noise. */
    Estimate link;
    bool has_evidence; /* something besides the values shows a change here */
    double hint;       /* the least change that such evidence suggests, with its sign; or 0 */
    bool starts_level; /* a step lies between the point before and this one */
    double clipped;    /* the value, drawn in towards its neighbours if it is an outlier */
} Point;

typedef struct {
    Point *points;
    size_t count;
    double smallest_change; /* that is worth reporting */
    double noise;           /* the standard deviation of a value */
} Signal;

/* It has no links yet. The values must be finite. */
Signal signal_new(const double *values, size_t count, double smallest_change);
void signal_clear(Signal *signal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signal, signal_clear)

/* The weight of each of `count` values in a row. Neighbours share a part of their noise, so many
 * of them tell less than their number suggests. */
double signal_weight(const Signal *signal, size_t count);

/* The share of that weight which one value gets, given its doubt. */
static inline double signal_trust(const Signal *signal, size_t at)
{
    return 1 / (1 + pow(signal->points[at].doubt / signal->noise, 2));
}

/* New values that fit both the measured ones and the links as well as can be. */
double *signal_smooth(const Signal *signal);

/* Leaves out NaN, and is NaN for none. */
double median_of(const double *values, size_t count);
/* The standard deviation of the values, from those `lag` apart. A few steps do not widen it. */
double scatter_of(const double *values, size_t count, size_t lag);

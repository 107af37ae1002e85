/* One figure over the runs of a series, as both kinds of chart draw it. */
#pragma once

#include "report/analysis/trend/series.h"

typedef struct {
    const Series *series;
    const double *values; /* one for each run; NAN where unknown */
} TrendCurve;

typedef struct {
    double low, high;
} Range;

/* These are new arrays, with a value for each run. */
double *adjusted_values(const Series *series, Figure figure);
double *measured_values(const Series *series, Figure figure);
/* Of the host, over that of a quiet one with cores of the usual speed. */
double *speed_values(const Series *series);

/* The median of the first few known values, up to a step. */
double curve_first(TrendCurve curve);
/* Likewise of the last few, but only of those near the very last, where the chart ends. */
double curve_latest(TrendCurve curve);

/* What a chart of these values spans. It is wide enough that noise looks small. */
Range range_of(const double *values, size_t count);

/* New text of at most `width` columns, with a bar at each step. */
char *sparkline(TrendCurve curve, int width, bool unicode);

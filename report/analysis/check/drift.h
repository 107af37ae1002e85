/* How much of a build's growth over its baseline is the machine's doing. */
#pragma once

#include "report/analysis/compare/work_diff.h"

/* Factors on the baseline's times. */
typedef struct {
    double cpu; /* 1 or more, like `wall` */
    double wall;
    /* 1 or less, on each invocation's CPU time: a slow baseline must not hide a file's growth. */
    double cpu_discount;
} Drift;

constexpr Drift NO_DRIFT = {1, 1, 1};

/* A is the baseline. */
Drift drift_of(const WorkDiff *diff);

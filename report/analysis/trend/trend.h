/* Many runs in order, and where they changed. */
#pragma once

#include "report/analysis/trend/series.h"

typedef struct {
    GPtrArray *runs;   /* of TrendRun, in order of time */
    GPtrArray *series; /* of Series: the one with the latest run first */
} Trend;

/* Shares `runs`, which it sorts. Runs that started at the same time keep their order. */
Trend *trend_new(GPtrArray *runs, RunReader reader);
void trend_free(Trend *trend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trend, trend_free)

/* A new array of at most so many runs to judge the latest one against: those just before it in its
 * series, back to a step. The oldest comes first. */
GPtrArray *trend_baselines(const Trend *trend, size_t most);

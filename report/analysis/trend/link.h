/* Measures the work that one run added to the run before, against the invocations that did not
 * change. */
#pragma once

#include "report/analysis/trend/trend_run.h"

/* Sets the run's `link` and `linked_from`. */
void link_measure(TrendRun *run, const RunSet *set, const TrendRun *earlier,
                  const RunSet *earlier_set);

/* Splits a difference in wall time among its causes. */
#pragma once

#include "report/analysis/compare/work_diff.h"

/* Sets all parts but that of noise. They sum to B's median run minus A's. */
void split_difference(const WorkDiff *diff, double parts_s[CAUSE_COUNT]);

/* Splits a difference in wall time among its causes. */
#pragma once

#include "report/analysis/compare/work_diff.h"

/* Adds to `parts_s` amounts that sum to B's wall time minus A's. None of them is noise. */
void split_difference(const WorkDiff *diff, double parts_s[CAUSE_COUNT]);

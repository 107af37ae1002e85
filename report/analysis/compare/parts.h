/* Splits a difference in wall time into a part for each cause. */
#pragma once

#include "report/analysis/compare/work_diff.h"

/* Sets all parts but that of noise. They sum to B's median run minus A's. */
void split_difference(const WorkDiff *diff, double parts_s[CAUSE_COUNT]);

/* Moves the parts that a rerun could also show to CAUSE_NOISE. Returns the largest of the others
 * in the direction of the difference, or CAUSE_NOISE. */
Cause noise_set_aside(const WorkDiff *diff, double parts_s[CAUSE_COUNT]);

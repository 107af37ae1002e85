/* Decides which parts of a difference a rerun would not repeat. */
#pragma once

#include "report/analysis/compare/work_diff.h"

/* Moves those parts to CAUSE_NOISE. Returns the largest of the others in the direction of the
 * difference, or CAUSE_NOISE. */
Cause noise_set_aside(const WorkDiff *diff, double parts_s[CAUSE_COUNT]);

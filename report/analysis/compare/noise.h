/* Decides which parts of a difference a rerun would not repeat. */
#pragma once

#include "report/analysis/compare/comparison.h"

/* Moves those parts to CAUSE_NOISE, and names the cause from the others. */
void noise_set_aside(Comparison *comparison);

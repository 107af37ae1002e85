/* Splits a difference in wall time into causes that add up to it. */
#pragma once

#include "report/analysis/compare/changes.h"
#include "report/analysis/compare/comparison.h"

/* Fills in the comparison's parts, all but that of noise. */
void causes_find(Comparison *comparison, const Changes *changes);

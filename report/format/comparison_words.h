/* The wording that a comparison of two sides and a ranking of more have in common. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/units.h"

Shown show_side_cost(const Side *side); /* 0.0123 */

/* "cores" */
const char *cause_label(Cause cause);
/* What the main cause did to B: "it had fewer cores". */
const char *cause_clause(const Comparison *comparison);

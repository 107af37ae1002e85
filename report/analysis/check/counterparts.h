/* Finds each invocation something in the baseline to be measured against. */
#pragma once

#include "report/analysis/check/budget.h"
#include "report/analysis/compare/pieces.h"

/* Of one of the piece's invocations, on average; or UNKNOWN. */
int64_t piece_figure(const Piece *piece, Figure figure);

/* The pairs that have a piece in B. One whose arguments changed beyond recognition is set against
 * the costliest run of the same program that B no longer has. Others that are new stay alone. */
GArray *find_counterparts(const GArray *pairs, Figure figure);

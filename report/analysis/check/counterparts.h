/* Finds each invocation something in the baseline to be measured against. */
#pragma once

#include "report/analysis/check/budget.h"
#include "report/analysis/compare/pieces.h"

typedef struct {
    Pair pair;
    const Piece *repeat; /* a new piece that builds B's file once more, or null */
} Counterpart;

/* Of all the builds of one file, or of one run of another program on average; or UNKNOWN. */
int64_t piece_figure(const Piece *piece, Figure figure);

/* B's figure, with that of its repeat. */
int64_t counterpart_figure(const Counterpart *counterpart, Figure figure);

/* A Counterpart for each piece of B. One whose arguments changed beyond recognition is set against
 * the costliest run of the same program that B no longer has. Others that are new stay alone. */
GArray *find_counterparts(const GArray *pairs, Figure figure);

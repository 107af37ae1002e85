/* Compares two imagined builds. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "tests/unit/scenario.h"

constexpr Scenario PLAIN = {};

typedef struct {
    RunSet *a;
    RunSet *b;
    Comparison *comparison;
} Compared;

/* Takes the two sets. */
Compared compare_sets(RunSet *a, RunSet *b);
Compared compare(Scenario a, Scenario b);
void compared_clear(Compared *compared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compared, compared_clear)

/* The cause is found in both directions, and explains nearly all of the difference. */
void assert_sole_cause(Scenario a, Scenario b, Cause cause);

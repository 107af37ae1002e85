/* The wording that a comparison of two builds and a ranking of more have in common. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/units.h"

typedef struct {
    const char *key; /* in JSON */
    const char *label;
    const char *slower; /* what it did to a build that it made slower */
    const char *faster;
    const char *lost_how; /* what the build did meanwhile, for the causes in RunTimes.lost_s */
} CauseWords;

extern const CauseWords CAUSE_WORDS[CAUSE_COUNT];

Shown show_slots(const RunSet *set); /* -j8, or a dash where it had no use for -j */
Shown show_cost(const RunSet *set);  /* 0.0123 */

/* "failed" or the like, or null for a build that finished. */
const char *unfinished_clause(const RunSet *set);
/* What the main cause did to B: "it had fewer cores". */
const char *cause_clause(const Comparison *comparison);

/* What `buildstat compare` says. `comparisons` is from comparisons_build, and `warnings` is an
 * array of text. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"
#include "report/format/units.h"

/* Of two builds, in words and tables. */
Document *comparison_document(const Comparison *comparison, const GPtrArray *warnings);
/* Of three or more, as one table. */
Document *ranking_document(const GPtrArray *comparisons, const GPtrArray *warnings);
json_object *comparisons_json(const GPtrArray *comparisons, const GPtrArray *warnings);

/* The wording that they have in common. */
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

/* The wording that a comparison of two builds and a ranking of more have in common. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/json_writer.h"
#include "report/format/units.h"

typedef struct {
    const char *key; /* in JSON */
    const char *label;
    const char *slower; /* what it did to a build that it made slower */
    const char *faster;
    const char *lost_how; /* what the build did meanwhile, for the causes in RunTimes.lost_s */
} CauseWords;

extern const CauseWords CAUSE_WORDS[CAUSE_COUNT];
extern const char *const SPEED_SOURCE_NAMES[]; /* in JSON */

Shown show_slots(const RunSet *set);      /* -j8, or a dash where it had no use for -j */
Shown show_cost(const RunSet *set);       /* $0.0123, 0.0123 EUR */
Shown show_core_speed(const RunSet *set); /* 1.25 */

/* "failed" or the like, or null for a build that finished. */
const char *unfinished_clause(const RunSet *set);
/* What the main cause did to B: "it had fewer cores". */
const char *cause_clause(const Comparison *comparison);

/* New text: "a.h changed. The 70 invocations that read it did 25% more work (+1.2s of CPU)." */
char *describe_changed_file(const ChangedFile *file);
char *describe_changed_options(const ChangedFile *options);
json_object *changed_options_json(const ChangedFile *options);
/* Takes an array of ChangedFile, or null. */
json_object *changed_files_json(const GArray *files);

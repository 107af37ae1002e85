/* Judges a build against a budget, and against a baseline. docs/check.md gives the method. */
#pragma once

#include "report/analysis/check/budget.h"
#include "report/analysis/compare/side.h"

/* From the best to the worst. */
typedef enum {
    OUTCOME_SKIPPED, /* there is nothing to compare with yet */
    OUTCOME_KEPT,
    OUTCOME_UNCHECKED, /* the recording cannot tell */
    OUTCOME_BROKEN,
    OUTCOME_COUNT
} Outcome;

extern const char *const OUTCOME_NAMES[OUTCOME_COUNT];

/* A stage, an invocation or the build, as one limit sees it. Figures are in the limit's unit. */
typedef struct {
    const char *name; /* "" for the build */
    int64_t actual;
    int64_t allowed;
    int64_t baseline;  /* UNKNOWN unless the limit is on growth */
    const char *stage; /* of an invocation; otherwise null */
} Standing;

typedef struct {
    const Limit *limit;
    Outcome outcome;
    const char *reason; /* why it was skipped or unchecked */
    GArray *standings;  /* of Standing: the worst offenders or, without any, the closest call */
    size_t offender_count;
} Judgement;

typedef struct {
    const GArray *limits; /* of Limit; borrowed */
    Side *baseline;       /* Null without one */
    GHashTable *baseline_figures;

    /* The rest is filled in by check_judge. */
    Side *build;
    GArray *judgements; /* of Judgement, one for each limit */
    Outcome outcome;
    const Piece *newcomer; /* the longest invocation that had nothing to grow from, or null */
    /* By how much a slower or busier machine lengthened the times. Growth is judged after that. */
    double cpu_excuse;
    double wall_excuse;
    double cpu_discount; /* lowers each invocation's baseline where the machine was faster */
    GStringChunk *storage;
} Check;

Check *check_new(const GArray *limits);
/* Call it for each run of the baseline. Nothing of the profile is kept. */
void check_add_baseline(Check *check, const char *name, const Profile *profile);
void check_judge(Check *check, const Profile *profile);
/* Why the outcome is neither kept nor broken. */
const char *check_obstacle(const Check *check);
void check_free(Check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Check, check_free)

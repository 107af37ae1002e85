/* Judges a build against a budget, and against a baseline. docs/check.md gives the method. */
#pragma once

#include "report/analysis/check/subjects.h"
#include "report/analysis/compare/changed_files.h"

/* How a limit fared, from the best to the worst. The worst that applies is the one that counts. */
typedef enum {
    /* Skipped: there is nothing to compare with yet. */
    OUTCOME_NONE,
    OUTCOME_NO_BASELINE,
    OUTCOME_NEW_STAGE,

    OUTCOME_KEPT,

    /* Unchecked: the recordings cannot tell. */
    OUTCOME_STILL_RUNNING,
    OUTCOME_INCOMPLETE,
    OUTCOME_NOT_MEASURED,
    OUTCOME_UNSEEN_WORK,
    OUTCOME_NO_SUCH_STAGE,
    OUTCOME_BASELINE_UNRELATED,
    OUTCOME_BASELINE_FAILED,
    OUTCOME_BASELINE_INCOMPLETE,

    OUTCOME_BROKEN,
    OUTCOME_COUNT
} Outcome;

/* What the machine did to the build, as factors on the baseline's times. */
typedef struct {
    double cpu;
    double wall;
    SpeedSource source;
} Drift;

typedef struct {
    const Limit *limit;
    Outcome outcome;
    GArray *worst; /* of Measurement: the worst offenders or, without any, the closest call */
    size_t offender_count;
} LimitResult;

typedef struct {
    const Profile *profile;
    RunSet *build;
    const RunSet *baseline; /* null without one */
    GArray *results;        /* of LimitResult, one for each limit */
    Outcome outcome;        /* the worst of theirs */
    Drift drift;            /* growth is judged after this */
    GArray *files;          /* of ChangedFile; null without a baseline */
    ChangedFile options;    /* see changed_options_find */
    const char *new_name;   /* of the longest invocation that had nothing to grow from, or null */
    int64_t new_wall_ns;
} Check;

/* `limits` is an array of Limit, and `baseline` may be null. The check borrows all three. */
Check *check_build(const Profile *profile, const GArray *limits, const RunSet *baseline);
void check_free(Check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Check, check_free)

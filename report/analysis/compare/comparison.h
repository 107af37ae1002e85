/* Why one build took longer than another. docs/compare.md gives the method. */
#pragma once

#include "report/analysis/compare/changed_files.h"

/* A stage or an invocation, in both builds. */
typedef struct {
    Pair pair;
    double change_s;   /* of its weighted time */
    double growth_s;   /* of an invocation's work, or else of its waiting, where that changed */
    bool work_changed; /* its CPU time moved by more than the speed of the cores explains */
    bool wait_changed; /* an invocation slept, or waited for a disk, for longer or shorter */
} Move;

static inline bool move_is_change(const Move *move)
{
    return move->work_changed || move->wait_changed;
}

typedef struct {
    WorkDiff diff;       /* without its pairs */
    double wall_ratio;   /* B over A */
    double difference_s; /* B minus A */
    /* They add up to the difference. A part too small to trust is moved to noise. */
    double parts_s[CAUSE_COUNT];
    Cause cause;           /* the largest part in the direction of the difference */
    bool compilers_differ; /* and may be what the part for CPU speed really shows */
    GArray *stages;        /* of Move: those that moved most, in that order */
    GArray *invocations;   /* likewise, but the changes first */
    size_t change_count;   /* among all the invocations */
    GArray *files;         /* of ChangedFile */
    ChangedFile options;   /* see changed_options_find */
} Comparison;

Comparison *comparison_new(const RunSet *a, const RunSet *b);
void comparison_free(Comparison *comparison);

/* Turns an array of RunSet into one of Comparison. Two sets give one comparison. More are sorted,
 * the fastest first and the unfinished and the outsiders last, and each is compared with the first.
 */
GPtrArray *comparisons_build(GPtrArray *sets);

/* A change to the build's own flags or rules. One that gains is both a finding and a remedy. */
#pragma once

#include "report/analysis/predict/changes.h"
#include "report/analysis/predict/replay.h"

typedef struct {
    const char *id; /* of its finding */
    /* In the words of the tools concerned. Each is constant or interned, and may be null. */
    const char *fault; /* "-flto" */
    const char *fix;   /* "-flto=auto" */
    const char *how;   /* a sentence on where that goes, or on what it needs */

    GArray *contributors;    /* the invocations at fault, the largest first */
    const char *amount_name; /* of their amounts: "cpu_ns", unless its finder says otherwise */
    int64_t part_count;      /* the partitions or the like that could run at once; or 0 */
    Machine machine;         /* the recorded one, with the changes */
    int64_t gain_ns;
} Cure;

/* A new array of Cure. */
GArray *cures_new(void);
/* Adds an empty one, which is valid until the next is added. */
Cure *cures_add(GArray *cures, const char *id);
/* Its invocation becomes a contributor, unless `amount` is 0. */
void cure_add_change(Cure *cure, WorkChange change, int64_t amount);

static inline const Cure *cure_at(const Profile *profile, size_t index)
{
    return &g_array_index(profile->cures, Cure, index);
}

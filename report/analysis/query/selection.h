/* Which stages and invocations the user asked for, and in what order. */
#pragma once

#include "report/analysis/profile.h"

/* A zero or null leaves the choice to the format. */
typedef struct {
    const char *stage; /* part of a path, where each name may be a glob */
    unsigned phases;   /* a bit for each Phase */
    uint32_t depth;
    MetricId sort;
    uint32_t limit; /* on the rows of each table */
    bool all;       /* of the stages and findings, where a format would show only some */
    bool helpers;
    bool stage_rows; /* and not invocations, in a format that has one table */
} Selection;

/* A new array, with for each stage the number of names that the selection's path took from it. That
 * is 1 without a path, and 0 for a stage that is not selected. */
uint32_t *selection_depths(const Profile *profile, const Selection *selection);

/* A bit for each phase of the stages that `path` selects, which is all of them for null. */
unsigned phases_in_path(const Profile *profile, const char *path);

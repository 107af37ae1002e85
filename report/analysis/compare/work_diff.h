/* Tells work that changed between two builds from a machine that ran all of it at another speed.
 * docs/compare.md gives the method. */
#pragma once

#include "report/analysis/compare/speed_ratio.h"

/* Ratios are B over A. */
typedef struct {
    const RunSet *a; /* borrowed */
    const RunSet *b;
    GArray *pairs;              /* of Pair: their invocations */
    const FileVersion **edited; /* see changes_find */
    double *stage_work_s;       /* the CPU time that each of B's stages would take on A's cores */
    bool related;
    SpeedRatio speed;

    /* How much the pairs whose change is unknown grew together, beyond the cores and chance. */
    double unknown_excess;
    bool changes_matter; /* those that are known to have changed moved together, beyond chance */

    double work_ratio;     /* of CPU time, had both run on A's cores */
    double work_error;     /* the share by which that may be off, 19 times in 20 */
    double changed_share;  /* of the CPU time, the part outside controls; the larger side's */
    double cpu_time_ratio; /* for the same work; NAN where the speed is unknown */
    size_t changed_count;  /* items whose work changed, appeared or vanished */
    double changed_wall_s; /* the most wall time that those can have added, or saved */
} WorkDiff;

WorkDiff work_diff_between(const RunSet *a, const RunSet *b);
/* Frees the three arrays. The figures stay. */
void work_diff_clear(WorkDiff *diff);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkDiff, work_diff_clear)

/* The CPU time that B's item would take on A's cores. Unless it changed, that is A's. */
double pair_work_s(const WorkDiff *diff, const Pair *pair);
/* Whether that differs from A's by more than chance: alone, or with the others that changed. */
bool work_changed(const WorkDiff *diff, const Pair *pair);

/* B's CPU time over A's for the same work, even if they built different things; 0 if unknown. */
double cpu_time_ratio(const Profile *a, const RunSet *b);

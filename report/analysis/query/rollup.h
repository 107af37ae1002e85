/* Stages summed by the start of their paths. */
#pragma once

#include "report/analysis/profile.h"

/* A row has its own true peak of memory, which is no sum, and its own verdict. */
typedef struct {
    Stage *rows;       /* by start time. Where phases are merged, a row's is PHASE_COUNT. */
    Verdict *verdicts; /* of each row */
    size_t count;
    int32_t *row_of_stage; /* NONE for a stage that was left out */
} Rollup;

static inline const Verdict *rollup_verdict(const Rollup *rollup, const Stage *row)
{
    return &rollup->verdicts[row - rollup->rows];
}

/* Cuts the path of each stage to its entry in `depths`. A depth of 0 leaves the stage out. */
Rollup *rollup_new(const Profile *profile, const uint32_t *depths, bool by_phase);
void rollup_free(Rollup *rollup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rollup, rollup_free)

/* Deepens the entries of `depths` until each path names a component: not a pass, nor a directory
 * such as src or arch/x86 that only holds others. */
void rollup_choose_depths(const Profile *profile, uint32_t *depths);

/* Of a tree: the build, each prefix of a stage's path, and the stages as leaves. */
typedef struct {
    const char *name; /* the last of its path, or a leaf's phase */
    int32_t parent;   /* an earlier node, or NONE for the build */
    Stage figures;    /* without a path */
    Bound bound;
} StageNode;

/* A new array of StageNode. It ends with the leaves, in the order of the profile's stages. */
GArray *stage_tree(const Profile *profile);

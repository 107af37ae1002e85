/* The stages as a tree: the build, each prefix of a stage's path, and the stages as leaves. */
#pragma once

#include "report/analysis/profile.h"

typedef struct {
    const char *name; /* the last of its path, or a leaf's phase */
    int32_t parent;   /* an earlier node, or NONE for the build */
    Stage figures;    /* without a path */
    Bound bound;
} StageNode;

/* A new array of StageNode. It ends with the leaves, in the order of the profile's stages. */
GArray *stage_tree(const Profile *profile);

/* Gives each invocation a stage, in steps that each refine an assignment. */
#pragma once

#include "report/analysis/invocations/invocations.h"

typedef struct {
    const char *pass;    /* "stage2", or null */
    const char *home;    /* the rest of the path, such as "gcc/c"; "" at the top. Interned. */
    const char *step;    /* names it if nothing else does: a goal or a script, or null */
    const char *project; /* the top of the tree that a builder above it builds, or null */
    Phase phase;
    bool enclosed; /* in a configure script or a test runner, which decides for it */
    bool ruled;    /* one of the rules named it */
} Assignment;

typedef struct {
    Profile *profile;
    const Intent *intents;
    Assignment *assignments;
} Staging;

/* From the tree and the goals: the pass, step, project and phase. */
void assign_phases(Staging *staging);
/* From directories, targets and outputs: the home. */
void assign_components(Staging *staging);
/* From the user's rules, which override both the pass and the home. */
bool assign_by_rules(Staging *staging, const StageRule *list, size_t count, GError **error);

/* Does all of the above, and makes the profile's stages, as yet without their figures. */
bool stages_build(Profile *profile, const Intent *intents, const StageRule *rules,
                  size_t rule_count, GError **error);

/* The deepest directory that holds every project. It needs assign_phases. */
const char *find_root(Staging *staging);
/* The directories that `path` shares with `so_far`, which may be null. Interned. */
const char *shared_start(Staging *staging, const char *so_far, const char *path);

static inline const char *staging_intern(Staging *staging, const char *text)
{
    return g_string_chunk_insert_const(staging->profile->storage, text);
}

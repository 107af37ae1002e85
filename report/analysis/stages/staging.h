/* The work in progress of stages_build, which its parts refine one after another. */
#pragma once

#include "base/paths.h"
#include "report/analysis/stages/stage.h"

/* What is known of an invocation's stage. Its pass and its component are interned. */
typedef struct {
    const char *pass;      /* "stage2", or null */
    const char *component; /* the rest of the path, such as "gcc/c"; "" at the top */
    const char *task;      /* a goal or a script, which names it if no component does; or null */
    int32_t project;       /* the build tool that builds the whole tree it is in, or NONE */
    int32_t goal_above;    /* the nearest build tool above it that was given a goal, or NONE */
    Phase phase;
    bool is_pinned; /* all that it starts has its component */
    bool by_rule;   /* one of the user's rules named it */
} Assignment;

/* Each step of a build is staged as if it were alone. All indices count from its first invocation.
 */
typedef struct {
    const Invocations *invocations;
    const Invocation *items; /* the step's */
    Assignment *assignments;
    size_t count;
    const char *start_directory;
    GStringChunk *storage;
} Staging;

/* The parts, in order. The first sets the pass, task, project and phase. */
void assign_phases(Staging *staging);
void assign_components(Staging *staging);
/* Overrides both the pass and the component. Appends to `problems`, an array of RuleProblem. */
bool assign_by_rules(Staging *staging, StageRules list, GArray *problems, GError **error);

static inline const char *staging_intern(const Staging *staging, const char *text)
{
    return g_string_chunk_insert_const(staging->storage, text);
}

/* NONE for the step's command. */
static inline int32_t staging_parent(const Staging *staging, size_t index)
{
    ptrdiff_t first = staging->items - staging->invocations->items;
    return (int32_t)MAX(staging->items[index].parent - first, NONE);
}

/* Where it works, after any -C. */
static inline const char *staging_directory(const Staging *staging, const Invocation *invocation)
{
    return invocation->hints->directory ?: invocation_directory(staging->invocations, invocation);
}

/* The top of its project's tree, or else where it works. */
static inline const char *staging_project_directory(const Staging *staging, size_t index)
{
    int32_t project = staging->assignments[index].project;
    return staging_directory(staging, &staging->items[project != NONE ? (size_t)project : index]);
}

/* The directories that `path` shares with `so_far`, which may be null. Interned. */
static inline const char *staging_shared_path(const Staging *staging, const char *so_far,
                                              const char *path)
{
    if (so_far == nullptr || path_beneath(path, so_far) != nullptr)
        return so_far ?: staging_intern(staging, path);
    size_t length = path_shared_length(so_far, path);
    g_autofree char *shared = g_strndup(path, length == 0 && path[0] == '/' ? 1 : length);
    return staging_intern(staging, shared);
}

/* For each target, the precompiled header that would pay, or why there is none. */
#pragma once

#include "report/analysis/headers/header_choice.h"
#include "report/analysis/headers/targets.h"
#include "report/analysis/predict/prediction.h"

typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_HAS_ONE,
    OBSTACLE_FLAGS_DIFFER,
    OBSTACLE_LAUNCHER,      /* a cache or the like runs its compiler */
    OBSTACLE_FORCED_HEADER, /* which would have to be the precompiled one */
    OBSTACLE_DEFINES,       /* a source has to do without, and cannot */
    OBSTACLE_UNSEEN,
    OBSTACLE_NO_WALL_GAIN, /* although it saves CPU time */
    OBSTACLE_NO_GAIN,
    OBSTACLE_COUNT
} Obstacle;

typedef struct {
    const Target *target;
    Obstacle obstacle;
    /* Of TranslationUnit. A source that defines a macro before an #include is no user, since the
     * precompiled header would come before that. */
    GPtrArray *users;
    HeaderChoice choice;
    double saved_cpu_s; /* less what the header takes to make */
    double gain_s;      /* in wall time; NAN where that is not known */
} Precompilation;

typedef struct {
    GArray *targets;
    GArray *items; /* of Precompilation: those without an obstacle first, by their saving */
    size_t suggested_count;
    GArray *changes; /* of WorkChange, for all of those together */
} Precompilations;

Precompilations *precompilations_find(const ParseTimes *times, const Profile *profile);
void precompilations_free(Precompilations *all);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Precompilations, precompilations_free)

/* A new array of Edit, which say how to add it to the build. */
GArray *precompilation_edits(const Precompilation *precompilation, const Units *units);

static inline const Precompilation *precompilation_at(const Precompilations *all, size_t index)
{
    return &g_array_index(all->items, Precompilation, index);
}

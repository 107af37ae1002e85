/* The results of the passes that describe a build. The passes after them take it as their input. */
#pragma once

#include "report/analysis/findings/findings.h"
#include "report/analysis/stages/stage.h"

typedef struct Profile {
    const Recording *recording;
    Invocations *invocations;
    struct Graph *graph;
    Stages *stages;
    Verdicts *verdicts;

    GArray *findings;       /* of Finding, the most costly first */
    GPtrArray *blind_spots; /* of text: the recording's, and those that analysis found */
    GStringChunk *storage;  /* owns the text of all of these */
} Profile;

/* One with nothing in it yet. */
Profile *profile_new(const Recording *recording);
/* Pass the recording's own stage rules, or others to override them. */
typedef Profile *ProfileBuilder(const Recording *recording, const StageRule *rules,
                                size_t rule_count, GError **error);
ProfileBuilder profile_build;
/* Quicker: without the order of jobs, the critical path and findings. */
ProfileBuilder profile_build_figures;
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Profiles a sketched recording, and looks things up in the result. */
#pragma once

#include "report/analysis/labels.h"
#include "report/analysis/pipeline.h"
#include "tests/unit/sketch.h"

/* Finishes the recording and profiles it under its own stage rules. */
Profile *profile_of(Recording *recording);
/* The analysis that such a profile is part of. */
Analysis *analysis_of(const Profile *profile);
/* Frees that, but not the recording. */
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* For a test that sets a total which is hard to sketch. */
static inline Stages *writable_stages(Profile *profile)
{
    return (Stages *)profile->stages;
}

/* The verdicts, for a test that stands in for that pass. */
static inline Verdicts *verdicts_to_change(const Profile *profile)
{
    return (Verdicts *)profile->verdicts;
}

/* The first with that id, or null. */
const Finding *finding_of(const Profile *profile, const char *id);

/* A process with a little CPU time, in /src/`directory`. Returns its id. */
int64_t sketch_run(Recording *recording, int64_t parent, double start_s, double end_s,
                   const char *directory, const char *command);

const Invocation *invocation_of(const Profile *profile, int64_t process);
const Stage *stage_of_process(const Profile *profile, int64_t process);

#define assert_stage(profile, process, expected)                                  \
    do {                                                                          \
        g_autofree char *label = stage_label(stage_of_process(profile, process)); \
        assert_string_equal(label, expected);                                     \
    } while (0)

#include "tests/unit/profiled.h"

#include "tests/unit/unit.h"

Profile *profile_of(Recording *recording)
{
    sketch_finish(recording);
    Analysis *analysis = analysis_new(recording, nullptr, ANALYSE_ADVICE, nullptr);
    assert_non_null(analysis);
    analysis_remedies(analysis); /* so that a test can change the profile */
    return &analysis->profile;
}

Analysis *analysis_of(const Profile *profile)
{
    return (Analysis *)((const char *)profile - offsetof(Analysis, profile));
}

void profile_free(Profile *profile)
{
    analysis_of(profile)->recording = nullptr;
    analysis_free(analysis_of(profile));
}

const Finding *finding_of(const Profile *profile, const char *id)
{
    const GArray *findings = analysis_of(profile)->findings;
    for (size_t i = 0; i < findings->len; i++) {
        if (g_str_equal(g_array_index(findings, Finding, i).id, id))
            return &g_array_index(findings, Finding, i);
    }
    return nullptr;
}

int64_t sketch_run(Recording *recording, int64_t parent, double start_s, double end_s,
                   const char *directory, const char *command)
{
    g_autofree char *absolute = g_canonicalize_filename(directory, "/src");
    return sketch_process(recording, (Sketch){parent, start_s, end_s, .cpu_s = 0.01,
                                              .command = command, .directory = absolute});
}

const Invocation *invocation_of(const Profile *profile, int64_t process)
{
    return &profile->invocations->items[profile->invocations->of_process[process]];
}

const Stage *stage_of_process(const Profile *profile, int64_t process)
{
    return stage_of(profile->stages, invocation_of(profile, process));
}

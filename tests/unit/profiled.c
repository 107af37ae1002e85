#include "tests/unit/profiled.h"

#include "tests/unit/unit.h"

Profile *profile_of(Recording *recording)
{
    sketch_finish(recording);
    Profile *profile =
        profile_build(recording, recording->stage_rules, recording->stage_rule_count, nullptr);
    assert_non_null(profile);
    return profile;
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

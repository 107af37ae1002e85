/* Builds under steady conditions, and assertions on their verdicts. */
#pragma once

#include "report/format/verdict_text.h"
#include "tests/unit/builds.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

static inline SketchedBuild steady(const char *command, int cpus, Conditions conditions)
{
    SketchedBuild build = {sketch_new(command, 10, cpus), nullptr};
    conditions_until(build.recording, 10, conditions);
    return build;
}

static inline void assert_share(const SketchedBuild *build, Bound bound, double share)
{
    assert_within(build->profile->verdicts->whole.shares[bound], share, 0.02);
}

static inline void assert_explains(const SketchedBuild *build, const char *phrase)
{
    g_autofree char *evidence = verdict_evidence(build->profile);
    assert_contains(evidence, phrase);
}

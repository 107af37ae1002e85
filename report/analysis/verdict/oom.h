/* Whether a build ran out of memory, and what that cost. */
#pragma once

#include "report/analysis/profile.h"

/* Sets the timeline's outcome, and gives to memory the slices that were wasted or repeated. */
void oom_charge(Profile *profile);

/* For a build that died of it: gives the same verdict to the stages in which that happened. */
void oom_blame_stages(Profile *profile);

/* The memory that the build ran short of, or UNKNOWN for a limit that is out of sight. */
int64_t binding_memory_bytes(const Recording *recording);

static inline bool ran_out_of_memory(const Profile *profile)
{
    return profile->verdicts->timeline.oom != OOM_NONE;
}

/* Then nothing but memory would have let it finish. */
static inline bool died_of_oom(const Profile *profile)
{
    return profile->verdicts->timeline.oom >= OOM_AT_LIMIT;
}

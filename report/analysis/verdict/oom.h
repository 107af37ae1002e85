/* Whether a build ran out of memory, and what that cost. */
#pragma once

#include "report/analysis/verdict/contributors.h"
#include "report/analysis/verdict/timeline.h"

/* From the best case to the worst. */
typedef enum {
    OOM_NONE,
    OOM_SURVIVED, /* the OOM killer took a process, and the build went on */
    OOM_AT_LIMIT, /* the recording was cut short with memory at its limit */
    OOM_FATAL,    /* the OOM killer took a process, and the build failed */
} OomOutcome;

/* A new array of Contributor in order of start: each process, and the most bytes that it held. */
GArray *victims_find(const Invocations *invocations, const Timeline *timeline);
OomOutcome oom_outcome(const Step *step, const GArray *victims);

/* Gives to memory the slices whose work was wasted or done again. */
void oom_charge(Timeline *timeline, const Invocations *invocations, const GArray *victims);

/* For a build that died where no victim was seen: the largest job that ran in `slice`, or else the
 * innermost driver. May be null. */
const Invocation *oom_likely_victim(const Invocations *invocations, const Slice *slice);

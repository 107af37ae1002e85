/* How far the verdict on a whole build can be trusted. */
#pragma once

#include "base/clock.h"
#include "report/analysis/verdict/oom.h"

/* From the gravest to the slightest. */
typedef enum {
    DOUBT_DAEMON,
    DOUBT_TRACER,
    DOUBT_TOO_SHORT,
    DOUBT_FAILED_EARLY,
    DOUBT_NO_SAMPLES,
    DOUBT_KILL_UNSEEN,
    DOUBT_CUT_SHORT,
    DOUBT_FAILED,
    DOUBT_SHARED_PAGING,
    DOUBT_NO_PRESSURE,
    DOUBT_SERIAL_CAUSE,
    DOUBT_CLOSE_CALL,
    DOUBT_NONE,
} Doubt;

typedef enum { CONFIDENCE_LOW, CONFIDENCE_MEDIUM, CONFIDENCE_HIGH } Confidence;

/* Whether the tracer fell behind, and held processes up for long enough to change the verdict. */
bool was_slowed_by_tracer(const Recording *recording);
/* The gravest that applies. */
Doubt doubt_find(const Invocations *invocations, const Verdict *whole, double paging_share,
                 OomOutcome oom, bool suspects_daemon);

static inline Confidence confidence_despite(Doubt doubt)
{
    if (doubt == DOUBT_NONE)
        return CONFIDENCE_HIGH;
    return doubt <= DOUBT_NO_SAMPLES ? CONFIDENCE_LOW : CONFIDENCE_MEDIUM;
}

/* Under ten of the host's ticks. Such a build gets a verdict, but not one to put into words. */
static inline bool is_too_short_to_judge(const Recording *recording)
{
    return recording->run.wall_ns < 100 * NS_PER_MS;
}

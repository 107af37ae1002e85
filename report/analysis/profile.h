/* The results of the passes that describe a build. The passes after them take it as their input. */
#pragma once

#include "report/analysis/verdict/verdict.h"

typedef struct {
    const Recording *recording;
    const Invocations *invocations;
    const Graph *graph;
    const Stages *stages;
    const Verdicts *verdicts;
    GArray *cures; /* see cures_find. Null unless advice was asked for */
} Profile;

/* Whether losing this much wall time is worth a user's attention. */
bool is_notable(const Profile *profile, int64_t cost_ns);

/* Then it was the governor, and not the slots, that decided how many ran at once. */
static inline bool has_held_jobs(const Profile *profile)
{
    return profile->invocations->held_jobs.count > 0;
}

/* Reads any metric of a stage, an invocation or the build. METRIC_NONE is 0 for all. */
static inline int64_t stage_metric(const Stage *stage, MetricId metric)
{
    switch (metric) {
    case METRIC_NONE:
        return 0;
    case METRIC_WEIGHTED:
        return stage->weighted_ns;
    case METRIC_WALL:
        return stage->end_ns - stage->start_ns - stage->paused_ns;
    case METRIC_START:
        return stage->start_ns;
    case METRIC_MEMORY:
        return stage->peak_memory_bytes;
    default:
        return usage_get(&stage->usage, metric);
    }
}

/* The stages that these two return have figures, but no path. */
static inline Stage invocation_as_stage(const Invocation *invocation)
{
    return (Stage){.start_ns = invocation->start_ns,
                   .end_ns = invocation->end_ns,
                   .paused_ns = invocation_paused_ns(invocation),
                   .weighted_ns = invocation->weighted_ns,
                   .peak_memory_bytes = invocation->usage.peak_rss_bytes,
                   .usage = invocation->usage};
}

static inline Stage profile_as_stage(const Profile *profile)
{
    return (Stage){.end_ns = profile->recording->run.wall_ns,
                   .weighted_ns = profile->recording->run.wall_ns,
                   .peak_memory_bytes = profile->stages->peak_memory_bytes,
                   .usage = profile->stages->total};
}

static inline bool is_predictable(const Profile *profile)
{
    return !has_unseen_work(profile->verdicts) && !was_slowed_by_tracer(profile->recording);
}

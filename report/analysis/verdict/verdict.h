/* What limited the build and each of its stages, with the evidence. See docs/verdict.md. */
#pragma once

#include "base/share.h"
#include "report/analysis/verdict/confidence.h"
#include "report/analysis/verdict/evidence.h"

typedef struct {
    Timeline timeline;
    Verdict whole;
    Doubt doubt; /* about the whole */
    Verdict *of_stage;
    IdleTime *idle; /* by invocation */
    OomOutcome oom;
    GArray *victims; /* see victims_find */
    MemoryUse memory;
    SerialTime serial;
    Outside outside;
} Verdicts;

Verdicts *verdicts_build(const Stages *stages, const Graph *graph);
void verdicts_free(Verdicts *verdicts);

static inline bool ran_out_of_memory(const Verdicts *verdicts)
{
    return verdicts->oom != OOM_NONE;
}

/* Of the wall time, the part of `memory` in which jobs were held. */
static inline double whole_held_share(const Verdicts *verdicts)
{
    const Timeline *timeline = &verdicts->timeline;
    double share = share_of(timeline->lost.held_ns, timeline->slices[timeline->count - 1].end_ns);
    return MIN(share, verdicts->whole.shares[BOUND_MEMORY]);
}

/* And the rest of it. */
static inline double whole_paging_share(const Verdicts *verdicts)
{
    return verdicts->whole.shares[BOUND_MEMORY] - whole_held_share(verdicts);
}

/* Then nothing can be predicted. A neighbour that was busy meanwhile is too weak a sign. */
static inline bool has_unseen_work(const Verdicts *verdicts)
{
    const UnseenDaemon *daemon = &verdicts->outside.daemon;
    return daemon->wait != nullptr || daemon->client != nullptr || daemon->adopted != nullptr;
}

/* Then nothing but memory would have let it finish. */
static inline bool died_of_oom(const Verdicts *verdicts)
{
    return verdicts->oom >= OOM_AT_LIMIT;
}

/* What the compiler caches did for the whole build. */
#pragma once

#include "report/analysis/invocations/invocation.h"

typedef struct {
    const CompilerCache *cache;         /* the one that was used, or null for none or several */
    int64_t counts[CACHE_RESULT_COUNT]; /* of compiles. UNKNOWN where none could be told */
    int64_t cpu_ns[CACHE_RESULT_COUNT]; /* likewise */
    bool has_sampled_server;
    bool has_unseen_server; /* it was running before the build, and was not adopted */
} CacheTotals;

/* False if no compile went through a cache. */
bool caches_sum(const Invocations *invocations, CacheTotals *totals);

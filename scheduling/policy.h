/* Which jobs run. docs/govern.md has the rules. */
#pragma once

#include <stddef.h>

#include "scheduling/job.h"

typedef struct {
    int64_t memory_bytes; /* that the jobs may have between them */
    double cores;
    int64_t margin_bytes; /* kept back from them */
} Resources;

/* The higher starts first. It does not change while a job is held. */
double policy_rank(const GovernedJob *job, Resources resources);

/* `jobs` are in order of falling rank. Sets the state that each should have in `next`, which never
 * leaves all of them stopped. */
void policy_decide(const GovernedJob *const *jobs, size_t count, Resources resources,
                   JobState *next);

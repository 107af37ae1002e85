/* What one job takes of the memory, and will come to take. */
#pragma once

#include "scheduling/forecast.h"
#include "scheduling/job.h"

typedef struct {
    const GovernedJob *job;
    JobState *next;     /* where the decision on it goes */
    int64_t peak_bytes; /* what it has, and will still grow to */
    int64_t near_bytes; /* what it may have by the time that a pause takes hold */
    int64_t most_bytes; /* its peak, should it have changed since it was last met */
    bool is_stalled;    /* so nothing is kept free for it */
    bool is_unsure;     /* of its peak */
    bool has_outgrown;  /* the guess at its peak */
    bool is_known;      /* it can be paused, and once it has reached that peak it will end */
} Claim;

/* `expected_bytes` stands for the job's expected peak. No more than `memory_bytes` is expected. */
Claim claim_of(const GovernedJob *job, JobState *next, int64_t expected_bytes,
               int64_t memory_bytes);

/* The job's memory from now on, if it runs. */
MemoryCurve claim_curve(const Claim *claim);

/* Orders Claims by their call on memory, the strongest first. */
int claim_compare(const void *left, const void *right);

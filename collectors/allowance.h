/* Holds a costly, repeated read to a share of one core, by what it is measured to cost. */
#pragma once

#include <glib.h>

#include "base/clock.h"

/* Unspent allowance is saved for this long, so that a short build is seen in detail. */
constexpr int64_t ALLOWANCE_SAVED_NS = 10 * NS_PER_S;

typedef struct {
    int64_t one_part_in;
    int64_t ready_ns; /* the read is affordable from this time on */
} Allowance;

static inline Allowance allowance_new(int64_t one_part_in)
{
    return (Allowance){one_part_in, -ALLOWANCE_SAVED_NS};
}

/* A share of one core for each eight that the build has. */
static inline Allowance allowance_for_cores(int64_t one_part_in, double cores)
{
    enum { CORES_PER_ALLOWANCE = 8 };
    return allowance_new((int64_t)((double)one_part_in / MAX(cores / CORES_PER_ALLOWANCE, 1)));
}

static inline int64_t allowance_clock_ns(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void allowance_spend(Allowance *allowance, int64_t now_ns, int64_t cost_ns)
{
    allowance->ready_ns =
        MAX(allowance->ready_ns, now_ns - ALLOWANCE_SAVED_NS) + cost_ns * allowance->one_part_in;
}

/* Holds a costly, repeated read to a share of one core, by what it is measured to cost. */
#pragma once

#include <glib.h>

#include "base/clock.h"

/* Unspent allowance is saved for this long, so that a short build is seen in detail. */
constexpr int64_t ALLOWANCE_SAVED_NS = 10 * NS_PER_S;

typedef struct {
    int64_t one_part_in;
    int64_t saved_ns;
    int64_t ready_ns; /* the read is affordable from this time on */
} Allowance;

static inline Allowance allowance_new(int64_t one_part_in)
{
    return (Allowance){one_part_in, ALLOWANCE_SAVED_NS, -ALLOWANCE_SAVED_NS};
}

/* A share of one core for each eight that the build has. */
static inline Allowance allowance_for_cores(int64_t one_part_in, double cores)
{
    enum { CORES_PER_ALLOWANCE = 8 };
    return allowance_new((int64_t)((double)one_part_in / MAX(cores / CORES_PER_ALLOWANCE, 1)));
}

/* For a read that every build pays for from start to end: a thousandth of one core in eight. It is
 * saved for longer, so that a short build still has its detail. */
static inline Allowance allowance_for_ticks(double cores)
{
    constexpr int64_t SAVED_NS = 25 * NS_PER_S;
    return (Allowance){allowance_for_cores(1000, cores).one_part_in, SAVED_NS, -SAVED_NS};
}

static inline int64_t allowance_clock_ns(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void allowance_spend(Allowance *allowance, int64_t now_ns, int64_t cost_ns)
{
    allowance->ready_ns =
        MAX(allowance->ready_ns, now_ns - allowance->saved_ns) + cost_ns * allowance->one_part_in;
}

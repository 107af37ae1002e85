/* A lasting change in a series, which is a step or slow growth, and its cause. */
#pragma once

#include "report/analysis/trend/trend_run.h"

enum { CULPRITS_KEPT = 3 };

typedef struct {
    /* Positions in its series: the last run before it, and the first run that has all of it. */
    size_t before, after;
    Figure found_in;
    double ratios[FIGURE_COUNT]; /* later over earlier, at the same speed of the cores */
    bool has_evidence;           /* of other work, besides the time that it took */
    size_t other_commits;        /* between the two, which have no run in this series */

    Cause cause;   /* CAUSE_COUNT where the runs could not be read */
    bool is_hosts; /* it is the machine's doing, and no step of the build */
    /* These are interned, and null where there is none. */
    const char *stage;                      /* that moved most */
    const char *files[CULPRITS_KEPT];       /* that changed, the costliest first */
    const char *invocations[CULPRITS_KEPT]; /* whose work changed, likewise */
    const char *compilers[2];               /* before and after */
    int32_t slots[2];
} Shift;

/* The figure that it is known by: wall time, unless that hardly moved. */
Figure shift_figure(const Shift *shift);

static inline double shift_ratio(const Shift *shift)
{
    return shift->ratios[shift_figure(shift)];
}

/* Sets the cause and all after it, from the runs on either side. */
void shift_explain(Shift *shift, const RunSet *before, const RunSet *after, bool knows_speed);

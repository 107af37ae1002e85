/* How much slower B's cores were than A's, and how far chance moves a time. It goes by the probe
 * and by controls, and by work that may have changed only where a build has neither. */
#pragma once

#include <math.h>

#include "report/analysis/compare/pairs.h"
#include "report/analysis/compare/run_set.h"

/* Heat, a core's twin thread and other guests slow even a steady machine by this share. */
constexpr double STEADY_DRIFT_SHARE = 0.2;

typedef enum {
    SPEED_UNKNOWN,  /* so the cores are taken to be equal */
    SPEED_INFERRED, /* from work that may itself have changed */
    SPEED_MEASURED, /* by the probe, by controls or by both */
    SPEED_COUNTED,  /* as the time that each invocation took for an instruction */
} SpeedSource;

/* Ratios are of times, B's over A's. */
typedef struct {
    SpeedSource source;
    bool same_cpu_model;
    double scale; /* see run_set_speed_scale */
    double probe; /* or that of the time for an instruction; NAN where neither is used */
    /* The probe's ratio on SCALE_ANY_HOST, over that. Its page faults can slow by themselves. */
    double on_other_scale;
    double correction; /* on the probe's ratio, or on 1 without that */
    double error;      /* of those two together, as a share; it holds 19 times in 20 */
    /* How much more the controls grew than any machine with that probe would have made them. */
    double control_excess;

    /* Of the pairs that are not known to have changed. The few that did will not move a median. */
    double median; /* beyond the probe's ratio */
    double median_rss;

    /* Of the pairs that did change. */
    double changed_median;
    int fault_direction; /* see page_faults.h */

    double scatter;             /* the standard deviation of the logarithms of the pairs' ratios */
    double timed[CHANGE_COUNT]; /* how many invocations are long enough to time */
    double sampling_error_s;    /* as in RunSet */
} SpeedRatio;

/* `pairs` are of their invocations, with their changes. */
SpeedRatio speed_ratio_find(const RunSet *a, const RunSet *b, const GArray *pairs, bool related);

/* How many times longer the cores made this pair's work take in B. */
double pair_slowdown(const SpeedRatio *speed, const Pair *pair);
/* Whether its CPU time moved by more than the cores and chance explain. */
bool pair_strays(const SpeedRatio *speed, const Pair *pair);
/* The longest that B's item might take by chance, where `expected_s` is usual. */
double longest_rerun_s(const SpeedRatio *speed, const Pair *pair, double expected_s);

/* The share by which chance can move the total CPU time of so many invocations. */
double chance_share(const SpeedRatio *speed, double count);
/* The part of that which a growth must exceed: less than all if the page faults bear it out. */
double margin_factor(const SpeedRatio *speed, double growth);

static inline bool is_beyond_chance(const SpeedRatio *speed, double before_s, double growth_s,
                                    double count)
{
    double share = chance_share(speed, count) * margin_factor(speed, growth_s);
    return fabs(growth_s) > fmax(before_s * share, LEAST_WORK_S);
}

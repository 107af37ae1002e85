#include "report/analysis/check/excuse.h"

#include <math.h>

/* A slower machine slows all files alike, but so does a heavier common header. So a common
 * slowdown is excused only as far as machines are known to drift, or further where the scatter
 * among the files shows an unsteady one, or where it is another model. */
constexpr double STEADY_DRIFT = 1.2;
constexpr int DRIFT_PER_SCATTER = 4;
constexpr double WIDEST_DRIFT = 1.5;
/* A slower machine makes no compiler need more memory; heavier sources do. */
constexpr double HEAVIER_MEMORY_RATIO = 1.04;
/* With any more, a file that took as long as before could be called a regression. */
constexpr double DEEPEST_DISCOUNT = 0.75;

double cpu_excuse(const Side *baseline, const Side *build, const Changes *changes)
{
    double most = WIDEST_DRIFT;
    if (sides_have_same_cores(baseline, build)) {
        if (changes->pace.memory_ratio > HEAVIER_MEMORY_RATIO)
            return 1;
        most = CLAMP(exp(DRIFT_PER_SCATTER * changes->pace.scatter), STEADY_DRIFT, WIDEST_DRIFT);
    }
    return changes->cpu_time_ratio > 1 ? fmin(changes->cpu_time_ratio, most) : 1;
}

double cpu_discount(const Changes *changes)
{
    const Pace *pace = &changes->pace;
    if (pace->memory_ratio * HEAVIER_MEMORY_RATIO < 1 || changes->cpu_time_ratio > 1)
        return 1;
    return CLAMP(pace->typical_ratio, DEEPEST_DISCOUNT, 1);
}

static double uncontended_share(const Side *side)
{
    return 1 - side_stalled_s(side, BOUND_CONTENTION) / side_wall_s(side);
}

double contention_excuse(const Side *baseline, const Side *build)
{
    double excuse = uncontended_share(baseline) / uncontended_share(build);
    return isfinite(excuse) && excuse > 1 ? excuse : 1;
}

#include "report/analysis/check/drift.h"

/* A slower machine slows all files alike, but so does a heavier common header. So no more than
 * this is put down to the machine, even where it is another model. */
constexpr double LARGEST_ALLOWED_DRIFT = 1.5;
/* A slower machine makes no compiler need more memory; heavier sources do. */
constexpr double HEAVIER_RSS_RATIO = 1.04;
/* With any more, a file that took as long as before could be called a regression. */
constexpr double DEEPEST_DISCOUNT = 0.75;

static double uncontended_share(const RunSet *set)
{
    return 1 - set->median->lost_s[CAUSE_CONTENTION] / set->median->wall_s;
}

Drift drift_of(const WorkDiff *diff)
{
    Drift drift = NO_DRIFT;
    bool slower = diff->cpu_time_ratio > 1;
    if (slower && !diff->same_cpu_model)
        drift.cpu = fmin(diff->cpu_time_ratio, LARGEST_ALLOWED_DRIFT);
    else if (slower && diff->median_rss_ratio <= HEAVIER_RSS_RATIO)
        drift.cpu = fmin(diff->cpu_time_ratio,
                         CLAMP(scatter_ratio(diff), 1 + STEADY_DRIFT_SHARE, LARGEST_ALLOWED_DRIFT));
    else if (!slower && diff->median_rss_ratio >= 1 / HEAVIER_RSS_RATIO)
        drift.cpu_discount = CLAMP(diff->median_cpu_ratio, DEEPEST_DISCOUNT, 1);

    double busier = uncontended_share(diff->a) / uncontended_share(diff->b);
    drift.wall = drift.cpu * (isfinite(busier) && busier > 1 ? busier : 1);
    return drift;
}

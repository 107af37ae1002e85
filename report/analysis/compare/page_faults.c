/* Work can grow without touching more pages. So each estimate here is a lower bound, and counts
 * only where the probe found less growth. */
#include "report/analysis/compare/page_faults.h"

#include <math.h>

#include "base/estimate.h"
#include "base/order.h"
#include "base/weighted_median.h"

/* Reruns repeat a compile's page faults to within 0.5%. */
constexpr double UNCHANGED_FAULT_RATIO = 1.02;
/* Work has mostly grown by at least as much as its faults, give or take this share of that. */
constexpr double FAULT_GROWTH_ERROR_SHARE = 0.25;
/* A few points may fit a line by luck. So it is as if so many more had scattered by this much. */
constexpr double PRIOR_POINTS = 3;
constexpr double PRIOR_SCATTER = 0.08;
/* However many there are, short and long compiles do not slow down quite alike. */
constexpr double LEAST_SLOPE_ERROR = 0.02;

static FaultedWork total_of(const GArray *items)
{
    FaultedWork total = {};
    for (guint i = 0; i < items->len; i++) {
        const FaultedWork *item = &g_array_index(items, FaultedWork, i);
        total = (FaultedWork){total.before_s + item->before_s, total.after_s + item->after_s,
                              total.before_faults + item->before_faults,
                              total.after_faults + item->after_faults};
    }
    return total;
}

bool faults_differ(double before, double after)
{
    return fabs(log(after / before)) > log(UNCHANGED_FAULT_RATIO);
}

int fault_direction_find(const GArray *items)
{
    g_autoptr(GArray) logs = weighted_values_new();
    for (guint i = 0; i < items->len; i++) {
        const FaultedWork *item = &g_array_index(items, FaultedWork, i);
        weighted_values_add(logs, log(item->after_faults / item->before_faults),
                            item->before_s + item->after_s);
    }
    double median = weighted_median(logs);
    return faults_differ(1, exp(median)) ? COMPARE(median, 0) : 0;
}

/* A time that moved against the faults is a trade of memory for time, and tells nothing. */
static Estimate bound_by_total(const FaultedWork *total)
{
    double growth = log(total->after_faults / total->before_faults);
    return growth * (total->after_s - total->before_s) > 0
               ? (Estimate){growth, FAULT_GROWTH_ERROR_SHARE * growth}
               : NO_ESTIMATE;
}

/* These two are over the mean of the two times, whose noise is apart from their difference's. */
static double added_share(const FaultedWork *work)
{
    return 2 * (work->after_s - work->before_s) / (work->before_s + work->after_s);
}

static double added_faults_per_s(const FaultedWork *work)
{
    return 2 * (work->after_faults - work->before_faults) / (work->before_s + work->after_s);
}

/* A header adds the same time and faults to short and long compiles, while slower cores add the
 * same share. So the slope of a line through them all is the time that comes with each added fault.
 */
static Estimate bound_by_slope(const GArray *items, const FaultedWork *total)
{
    double count = items->len, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (guint i = 0; i < items->len; i++) {
        const FaultedWork *item = &g_array_index(items, FaultedWork, i);
        double faults = added_faults_per_s(item), share = added_share(item);
        x += faults;
        y += share;
        xx += faults * faults;
        xy += faults * share;
        yy += share * share;
    }
    double spread = xx - x * x / count, covariance = xy - x * y / count;
    if (!(spread > 0 && covariance > 0))
        return NO_ESTIMATE;
    double slope = covariance / spread, unexplained = fdim(yy - y * y / count, slope * covariance);
    double variance =
        (unexplained + PRIOR_POINTS * pow(PRIOR_SCATTER, 2)) / (count - 2 + PRIOR_POINTS);
    double faults = added_faults_per_s(total);
    return (Estimate){slope * faults, hypot(sqrt(variance / spread) * faults, LEAST_SLOPE_ERROR)};
}

double slowdown_by_faults(const GArray *items, int direction, double probe_error)
{
    FaultedWork total = total_of(items);
    const Estimate bounds[] = {bound_by_total(&total), bound_by_slope(items, &total)};
    double growth = log(total.after_s / total.before_s), most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        double trust = 1 / (1 + pow(bounds[i].error / probe_error, 2));
        most = fmax(most, trust * direction * (bounds[i].size - growth));
    }
    return -direction * most;
}

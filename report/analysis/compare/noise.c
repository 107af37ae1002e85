/* Tells the parts of a difference that a rerun would also show. */
#include "report/analysis/compare/parts.h"

/* No part is believed below this share of the wall time, or below a few scheduler ticks. */
constexpr double SMALLEST_PART_SHARE = 0.03;
constexpr double SMALLEST_PART_S = 0.05;
/* What two runs of one build differ by, as a share of the faster one's active time: through stalls
 * and the order in which jobs happen to start, and through other programs that wake up. */
constexpr double RERUN_SHARE = 0.1;
constexpr double RERUN_CONTENTION_SHARE = 0.25;
/* A loss that both runs have also varies by this share of itself. */
constexpr double RERUN_LOSS_SHARE = 0.3;
/* Drift comes in bursts, so the more the files' times scatter, the more of it there may be. */
constexpr int DRIFT_PER_SCATTER = 3;
constexpr double MOST_DRIFT_SHARE = 0.35;
/* Repeated runs narrow these, but only so far: drift lasts longer than a series of runs. */
constexpr int MOST_NARROWING = 2;
/* A difference between the medians of repeated runs must be this many standard errors. */
constexpr double STANDARD_ERRORS = 2.5;

static double work_margin(const WorkDiff *diff)
{
    if (diff->changed_count == 0)
        return fmax(diff->work_error, RERUN_SHARE);
    return fmin(diff->work_error * margin_factor(&diff->speed, diff->work_ratio - 1), RERUN_SHARE);
}

/* What reruns differ by through one cause. 0 where something else shows that the builds differ. */
static double rerun_difference_s(const WorkDiff *diff, Cause cause)
{
    const RunSet *a = diff->a, *b = diff->b;
    double active_s = fmin(a->median->active_s, b->median->active_s);
    double drift_share =
        CLAMP(DRIFT_PER_SCATTER * diff->speed.scatter, STEADY_DRIFT_SHARE, MOST_DRIFT_SHARE);
    switch (cause) {
    case CAUSE_WORK:
        /* As its part does, this grows with the slower run's time too. */
        return work_margin(diff) * sqrt(a->median->active_s * b->median->active_s);
    case CAUSE_CPU_SPEED:
        if (diff->speed.source >= SPEED_MEASURED)
            return (diff->speed.same_cpu_model ? RERUN_SHARE : diff->work_error) * active_s;
        return diff->speed.same_cpu_model ? drift_share * active_s : 0;
    case CAUSE_CPUS:
        return host_cpus(&a->host) != host_cpus(&b->host) ? 0 : RERUN_SHARE * active_s;
    case CAUSE_JOBS:
        return a->slots != b->slots ? 0 : RERUN_SHARE * fmin(a->wall_s, b->wall_s);
    default:
        return (cause == CAUSE_CONTENTION ? RERUN_CONTENTION_SHARE : RERUN_SHARE) * active_s +
               RERUN_LOSS_SHARE * fmin(a->median->lost_s[cause], b->median->lost_s[cause]);
    }
}

/* Of the logarithm of the wall time. From five runs on, the fastest and slowest are left out. */
static double variance_of(const RunSet *set)
{
    guint first = set->runs->len >= 5, count = set->runs->len - 2 * first;
    const RunTimes *runs = &g_array_index(set->runs, RunTimes, first);
    double mean = 0, squares = 0;
    for (guint i = 0; i < count; i++)
        mean += log(runs[i].wall_s) / count;
    for (guint i = 0; i < count; i++)
        squares += pow(log(runs[i].wall_s) - mean, 2);
    return count > 1 ? squares / (count - 1) : NAN;
}

static bool within_spread_of_runs(const RunSet *a, const RunSet *b)
{
    double of_a = variance_of(a), of_b = variance_of(b);
    /* A single run is taken to vary as the other build's runs do. */
    double error = sqrt((isnan(of_a) ? of_b : of_a) / a->runs->len +
                        (isnan(of_b) ? of_a : of_b) / b->runs->len);
    return fabs(log(b->wall_s / a->wall_s)) < STANDARD_ERRORS * error;
}

Cause noise_set_aside(const WorkDiff *diff, double parts_s[CAUSE_COUNT])
{
    const RunSet *a = diff->a, *b = diff->b;
    double smallest_s = fmax(SMALLEST_PART_SHARE * fmin(a->wall_s, b->wall_s), SMALLEST_PART_S);
    double narrowing = fmin(sqrt(MIN(a->runs->len, b->runs->len)), MOST_NARROWING);
    bool by_chance = within_spread_of_runs(a, b);
    double difference_s = b->wall_s - a->wall_s, largest = 0;
    Cause main_cause = CAUSE_NOISE;
    parts_s[CAUSE_NOISE] = difference_s;
    for (Cause cause = 0; cause < CAUSE_NOISE; cause++) {
        double margin_s = fmax(smallest_s, rerun_difference_s(diff, cause)) / narrowing;
        /* The spread of the runs is mostly the machine's, which is already taken out of work. */
        bool is_sure = cause == CAUSE_WORK && diff->speed.source >= SPEED_MEASURED && diff->related;
        if ((by_chance && !is_sure) || fabs(parts_s[cause]) < margin_s)
            parts_s[cause] = 0;
        parts_s[CAUSE_NOISE] -= parts_s[cause];
        if (parts_s[cause] * difference_s > largest) {
            largest = parts_s[cause] * difference_s;
            main_cause = cause;
        }
    }
    return fabs(difference_s) < smallest_s / narrowing ? CAUSE_NOISE : main_cause;
}

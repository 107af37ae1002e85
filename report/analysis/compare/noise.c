#include "report/analysis/compare/noise.h"

#include <math.h>

/* What two single runs of one build differ by, as a share of the faster one's active time. */
constexpr double DRIFT_SHARE =
    0.2; /* the speed of a core, through heat, its twin thread and other guests */
constexpr double CHANCE_SHARE = 0.1; /* stalls, and the order in which jobs happen to start */
constexpr double CROWD_SHARE = 0.25; /* some other program is always waking up */
constexpr double SURE_SHARE = 0.03;  /* where something else shows that the two really differ */
constexpr double CHANCE_S = 0.05;    /* and a few scheduler ticks, however short the build */
constexpr double STALL_VARIATION =
    0.3; /* a stall that both runs have also varies, by this share of itself */
/* Drift comes in bursts, so the more the files' times scatter, the more of it there may be. */
constexpr int DRIFT_PER_SCATTER = 3;
constexpr double MOST_DRIFT_SHARE = 0.35;
/* Repeated runs narrow these, but only so far: drift lasts longer than a series of runs. */
constexpr int MOST_NARROWING = 2;
/* A difference between the medians of repeated runs must be this many standard errors. */
constexpr double STANDARD_ERRORS = 2.5;

/* What reruns differ by through one cause, where nothing else shows that the two sides differ. */
static double rerun_difference_s(const Comparison *comparison, Cause cause)
{
    const Side *a = comparison->a, *b = comparison->b;
    double active =
        fmin(run_active_s(side_middle_run(a, false)), run_active_s(side_middle_run(b, false)));
    switch (cause) {
    case CAUSE_WORK:
        return comparison->changed_count > 0 ? 0 : CHANCE_SHARE * active;
    case CAUSE_CPU_SPEED:
        if (!sides_have_same_cores(a, b))
            return 0;
        return CLAMP(DRIFT_PER_SCATTER * comparison->scatter, DRIFT_SHARE, MOST_DRIFT_SHARE) *
               active;
    case CAUSE_CPUS:
        return host_cpus(&a->host) != host_cpus(&b->host) ? 0 : CHANCE_SHARE * active;
    case CAUSE_JOBS:
        return a->jobs != b->jobs ? 0 : CHANCE_SHARE * fmin(side_wall_s(a), side_wall_s(b));
    case CAUSE_NOISE:
        return 0;
    default:
        return (cause == CAUSE_CONTENTION ? CROWD_SHARE : CHANCE_SHARE) * active +
               STALL_VARIATION * fmin(side_stalled_s(a, bound_of_cause(cause)),
                                      side_stalled_s(b, bound_of_cause(cause)));
    }
}

/* How large a part must be before it is believed. */
static double smallest_trusted_s(const Comparison *comparison, Cause cause)
{
    const Side *a = comparison->a, *b = comparison->b;
    double floor_s = fmax(SURE_SHARE * fmin(side_wall_s(a), side_wall_s(b)), CHANCE_S);
    double narrowing = fmin(sqrt(MIN(a->runs->len, b->runs->len)), MOST_NARROWING);
    return fmax(floor_s, rerun_difference_s(comparison, cause)) / narrowing;
}

/* Of the logarithm of the wall time. From five runs on, the fastest and slowest are left out. */
static double variance_of(const Side *side)
{
    guint first = side->runs->len >= 5, count = side->runs->len - 2 * first;
    const RunDigest *runs = &g_array_index(side->runs, RunDigest, first);
    double mean = 0, squares = 0;
    for (guint i = 0; i < count; i++)
        mean += log(runs[i].wall_s + SHORTEST_S) / count;
    for (guint i = 0; i < count; i++)
        squares += pow(log(runs[i].wall_s + SHORTEST_S) - mean, 2);
    return count > 1 ? squares / (count - 1) : NAN;
}

static bool within_spread_of_runs(const Comparison *comparison)
{
    double of_a = variance_of(comparison->a), of_b = variance_of(comparison->b);
    /* A single run is taken to vary as the other side's do. */
    double error = sqrt((isnan(of_a) ? of_b : of_a) / comparison->a->runs->len +
                        (isnan(of_b) ? of_a : of_b) / comparison->b->runs->len);
    return fabs(log(comparison->wall_ratio)) < STANDARD_ERRORS * error;
}

/* The stalls and the speed of the cores vary from run to run; the other causes do not. */
static bool varies_between_runs(Cause cause)
{
    return cause != CAUSE_WORK && cause != CAUSE_CPUS;
}

void noise_set_aside(Comparison *comparison)
{
    double *parts_s = comparison->parts_s;
    bool by_chance = within_spread_of_runs(comparison);
    double difference_s = comparison_difference_s(comparison), largest = 0;
    bool differs = !by_chance && fabs(difference_s) >= smallest_trusted_s(comparison, CAUSE_NOISE);
    comparison->cause = CAUSE_NOISE;
    for (Cause cause = 0; cause < CAUSE_NOISE; cause++) {
        if (fabs(parts_s[cause]) < smallest_trusted_s(comparison, cause) ||
            (by_chance && varies_between_runs(cause))) {
            parts_s[CAUSE_NOISE] += parts_s[cause];
            parts_s[cause] = 0;
        } else if (differs && parts_s[cause] * difference_s > largest) {
            largest = parts_s[cause] * difference_s;
            comparison->cause = cause;
        }
    }
}

/* A run's wall time is the time that it stalled plus the time that it ran, and
 *
 *     running time = work x CPU time per unit of work / busy cores.
 *
 * Stalls are compared directly. The product is split by logarithmic means, the one way that is
 * exact, and the same whichever factor is taken first and whichever side is A. */
#include "report/analysis/compare/causes.h"

#include <math.h>

/* Keeps the logarithms finite for a run that only slept. */
#define SHORTEST_S 1e-6

/* What two single runs of one build differ by, as a share of the faster one's wall time. */
#define DRIFT_SHARE 0.2  /* the speed of a core, through heat, its twin thread and other guests */
#define CHANCE_SHARE 0.1 /* stalls, and the order in which jobs happen to start */
#define SURE_SHARE 0.03  /* where something else shows that the two really differ */
#define CHANCE_S 0.05    /* and a few scheduler ticks, however short the build */
#define STALL_VARIATION 0.3 /* a stall that both runs have also varies, by this share of itself */
/* Repeated runs narrow these, but only so far: drift lasts longer than a series of runs. */
#define MOST_NARROWING 2
/* A difference between the medians of repeated runs must be this many standard errors. */
#define STANDARD_ERRORS 2.5

static const struct {
    Cause cause;
    Bound bound;
} STALLS[] = {
    {CAUSE_MEMORY, BOUND_MEMORY},
    {CAUSE_DISK, BOUND_DISK},
    {CAUSE_WAITING, BOUND_WAITING},
    {CAUSE_CONTENTION, BOUND_CONTENTION},
};

/* The difference between one run of each side, while it is being explained. */
typedef struct {
    const Comparison *comparison;
    double parts_s[CAUSE_COUNT];
    double unexplained_s;
    double scale_s; /* what a factor of e in the running time is worth */
} Split;

Bound bound_of_cause(Cause cause)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(STALLS) && STALLS[i].cause != cause)
        i++;
    return STALLS[i].bound;
}

static double running_s(const RunDigest *run)
{
    double stalled_s = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(STALLS); i++)
        stalled_s += run->stalled_s[STALLS[i].bound];
    return fmax(run->wall_s - stalled_s, SHORTEST_S);
}

/* The logarithm of how much longer the run would have been running on only `cpus` cores. */
static double log_slowdown_on(double cpus, const RunDigest *run, const Host *host)
{
    double added_s = 0;
    for (guint i = 0; cpus < host_cpus(host) && i < run->stretches->len; i++) {
        const Stretch *stretch = &g_array_index(run->stretches, Stretch, i);
        added_s += fmax(stretch->cpu_s / cpus - stretch->running_s, 0);
    }
    return log1p(added_s / running_s(run));
}

/* The share of the weighted time in which invocations were not asleep. */
static double awake_share(const Side *side)
{
    double awake_s = SHORTEST_S, weighted_s = SHORTEST_S;
    for (guint i = 0; i < side->stages->len; i++) {
        awake_s += g_array_index(side->stages, Piece, i).measures[MEASURE_AWAKE_S];
        weighted_s += g_array_index(side->stages, Piece, i).measures[MEASURE_WEIGHTED_S];
    }
    return awake_s / weighted_s;
}

static double usable_jobs(const Side *side, const Comparison *comparison)
{
    return fmin(side->jobs, fmin(host_cpus(&comparison->a->host), host_cpus(&comparison->b->host)));
}

static void charge(Split *split, Cause cause, double part_s)
{
    split->parts_s[cause] += part_s;
    split->unexplained_s -= part_s;
}

/* Charges as much of what is unexplained as `evidence_s` accounts for. */
static void charge_up_to(Split *split, Cause cause, double evidence_s)
{
    if (evidence_s * split->unexplained_s > 0)
        charge(split, cause,
               fabs(evidence_s) < fabs(split->unexplained_s) ? evidence_s : split->unexplained_s);
}

/* The largest of the first `count` stalls that points the way of `amount_s` and is not dwarfed by
 * it, or else `otherwise`. */
static Cause stall_behind(const Split *split, double amount_s, size_t count, Cause otherwise)
{
    double largest = CHANCE_SHARE * amount_s * amount_s;
    for (size_t i = 0; i < count; i++) {
        double agreement = split->parts_s[STALLS[i].cause] * amount_s;
        if (agreement > largest && fabs(split->parts_s[STALLS[i].cause]) > CHANCE_S) {
            largest = agreement;
            otherwise = STALLS[i].cause;
        }
    }
    return otherwise;
}

/* What is left is a difference in how many cores were busy. Each reason for that takes as much as
 * its own evidence supports. */
static void explain_busy_cores(Split *split, const RunDigest *a, const RunDigest *b,
                               const Changes *changes)
{
    const Side *side_a = split->comparison->a, *side_b = split->comparison->b;
    double cpus = fmin(host_cpus(&side_a->host), host_cpus(&side_b->host));
    double by_cpus =
        log_slowdown_on(cpus, a, &side_a->host) - log_slowdown_on(cpus, b, &side_b->host);
    charge(split, CAUSE_CPUS, split->scale_s * by_cpus);

    double by_jobs =
        log(usable_jobs(side_a, split->comparison) / usable_jobs(side_b, split->comparison));
    charge_up_to(split, CAUSE_JOBS, split->scale_s * by_jobs);

    /* A file that grew may now run alone at the end, and cost more than its share of the CPU. */
    charge_up_to(split, CAUSE_WORK, changes->extra_awake_s - split->parts_s[CAUSE_WORK]);

    /* A job that sleeps while others run leaves a core idle, though the build has not stalled. */
    double by_sleep =
        log(awake_share(side_a) / awake_share(side_b)) -
        log(running_s(a) / fmax(a->wall_s - a->stalled_s[BOUND_CONTENTION], SHORTEST_S)) +
        log(running_s(b) / fmax(b->wall_s - b->stalled_s[BOUND_CONTENTION], SHORTEST_S));
    size_t sleeping_stalls = G_N_ELEMENTS(STALLS) - 1;
    charge_up_to(split, stall_behind(split, split->unexplained_s, sleeping_stalls, CAUSE_WAITING),
                 split->scale_s * by_sleep);

    /* Added work may also have filled cores that were idle, and so cost less than its share. */
    charge_up_to(split, CAUSE_WORK, -split->parts_s[CAUSE_WORK]);

    charge(split, stall_behind(split, split->unexplained_s, G_N_ELEMENTS(STALLS), CAUSE_JOBS),
           split->unexplained_s);
}

static double mean_cpu_s(const Side *side)
{
    double total_s = 0;
    for (guint i = 0; i < side->runs->len; i++)
        total_s += g_array_index(side->runs, RunDigest, i).cpu_s;
    return fmax(total_s / side->runs->len, SHORTEST_S);
}

static Split split_runs(const Comparison *comparison, const RunDigest *a, const RunDigest *b,
                        const Changes *changes)
{
    double a_s = running_s(a), b_s = running_s(b), log_ratio = log(b_s / a_s);
    Split split = {.comparison = comparison,
                   .unexplained_s = b->wall_s - a->wall_s,
                   .scale_s = fabs(log_ratio) > 1e-9 ? (b_s - a_s) / log_ratio : a_s};
    for (size_t i = 0; i < G_N_ELEMENTS(STALLS); i++)
        charge(&split, STALLS[i].cause,
               b->stalled_s[STALLS[i].bound] - a->stalled_s[STALLS[i].bound]);

    double speed = isnan(changes->cpu_time_ratio) ? 1 : changes->cpu_time_ratio;
    double by_work = log(mean_cpu_s(comparison->b) / mean_cpu_s(comparison->a) / speed);
    double by_cpu_time = log(fmax(b->cpu_s, SHORTEST_S) / fmax(a->cpu_s, SHORTEST_S));
    charge(&split, CAUSE_WORK, split.scale_s * by_work);
    charge(&split, CAUSE_CPU_SPEED, split.scale_s * (by_cpu_time - by_work));
    explain_busy_cores(&split, a, b, changes);
    return split;
}

/* How large a part must be before it is believed. */
static double smallest_trusted_s(const Comparison *comparison, Cause cause)
{
    const Side *a = comparison->a, *b = comparison->b;
    double share = CHANCE_SHARE;
    if (cause == CAUSE_CPU_SPEED)
        share = sides_have_same_cores(a, b) ? DRIFT_SHARE : SURE_SHARE;
    else if (cause == CAUSE_CPUS || (cause == CAUSE_WORK && comparison->changed_count > 0) ||
             (cause == CAUSE_JOBS && a->jobs != b->jobs))
        share = SURE_SHARE;
    double narrowing = fmin(sqrt(MIN(a->runs->len, b->runs->len)), MOST_NARROWING);
    double smallest_s = fmax(share * fmin(side_wall_s(a), side_wall_s(b)), CHANCE_S);
    if (cause == CAUSE_MEMORY || cause == CAUSE_DISK || cause == CAUSE_CONTENTION) {
        Bound bound = bound_of_cause(cause);
        smallest_s += STALL_VARIATION * fmin(side_stalled_s(a, bound), side_stalled_s(b, bound));
    }
    return smallest_s / narrowing;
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

void causes_find(Comparison *comparison, const Changes *changes)
{
    double *parts_s = comparison->parts_s;
    for (int upper = 0; upper < 2; upper++) {
        Split split = split_runs(comparison, side_middle_run(comparison->a, upper),
                                 side_middle_run(comparison->b, upper), changes);
        for (Cause cause = 0; cause < CAUSE_NOISE; cause++)
            parts_s[cause] += split.parts_s[cause] / 2;
    }

    bool by_chance = within_spread_of_runs(comparison);
    double difference_s = comparison_difference_s(comparison), largest = 0;
    bool differs = !by_chance && fabs(difference_s) >= smallest_trusted_s(comparison, CAUSE_CPUS);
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

/* A run's wall time is the time that it slept or stalled on I/O plus the time that it was active:
 *
 *     active time = work x CPU time per unit of work / busy cores x slowdown by other programs.
 *
 * The first are compared directly. The product is split by logarithmic means, which is exact, and
 * the same whichever factor is taken first and whichever side is A. */
#include "report/analysis/compare/causes.h"

#include <math.h>

/* A stall takes the blame for idle cores only if it is itself more than a trace. */
#define SMALLEST_STALL_SHARE 0.1
#define SMALLEST_STALL_S 0.05
/* The most that a crowded machine is taken to lengthen CPU time by. */
#define CROWDED_SLOWDOWN 1.35
/* Kernel time is blamed on memory only in proportion to the shortage that the verdict saw. */
#define RECLAIM_PER_SHORTAGE 2

static const struct {
    Cause cause;
    Bound bound;
} STALLS[] = {
    {CAUSE_MEMORY, BOUND_MEMORY},
    {CAUSE_DISK, BOUND_DISK},
    {CAUSE_WAITING, BOUND_WAITING},
    {CAUSE_CONTENTION, BOUND_CONTENTION},
};
enum { SLEEPING_STALLS = G_N_ELEMENTS(STALLS) - 1 };

/* The difference between one run of each side, while it is being explained. */
typedef struct {
    const Comparison *comparison;
    double parts_s[CAUSE_COUNT];
    double unexplained_s;
    double scale_s; /* what a factor of e in the active time is worth */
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
    return fmax(run_active_s(run) - run->stalled_s[BOUND_CONTENTION], SHORTEST_S);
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

/* The smaller of two amounts, or 0 if they point different ways. */
static double overlap(double a, double b)
{
    return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b;
}

/* Charges as much of what is unexplained as `evidence_s` accounts for. */
static void charge_up_to(Split *split, Cause cause, double evidence_s)
{
    charge(split, cause, overlap(split->unexplained_s, evidence_s));
}

/* The largest of the first `count` stalls that points the way of `amount_s` and is not dwarfed by
 * it, or else `otherwise`. */
static Cause stall_behind(const Split *split, double amount_s, size_t count, Cause otherwise)
{
    double largest = SMALLEST_STALL_SHARE * amount_s * amount_s;
    for (size_t i = 0; i < count; i++) {
        double agreement = split->parts_s[STALLS[i].cause] * amount_s;
        if (agreement > largest && fabs(split->parts_s[STALLS[i].cause]) > SMALLEST_STALL_S) {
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
    double by_sleep = log(awake_share(side_a) / awake_share(side_b)) -
                      log(run_active_s(a) / a->wall_s) + log(run_active_s(b) / b->wall_s);
    charge_up_to(split, stall_behind(split, split->unexplained_s, SLEEPING_STALLS, CAUSE_WAITING),
                 split->scale_s * by_sleep);

    /* Added work may also have filled cores that were idle, and so cost less than its share. */
    charge_up_to(split, CAUSE_WORK, -split->parts_s[CAUSE_WORK]);

    charge(split, stall_behind(split, split->unexplained_s, G_N_ELEMENTS(STALLS), CAUSE_JOBS),
           split->unexplained_s);
}

/* Moves as much as `evidence_s` accounts for, and returns the evidence that is left. */
static double transfer(Split *split, Cause from, Cause to, double evidence_s)
{
    double moved_s = overlap(split->parts_s[from], evidence_s);
    split->parts_s[from] -= moved_s;
    split->parts_s[to] += moved_s;
    return evidence_s - moved_s;
}

/* A shortage and a neighbour also lengthen CPU time, where they pass for something else. */
static void explain_side_effects(Split *split, const RunDigest *a, const RunDigest *b)
{
    /* The kernel reclaims and refaults pages on the build's own time. */
    double by_kernel_s = split->scale_s * log(a->user_share / b->user_share);
    double reclaim_s =
        overlap(by_kernel_s, (b->short_of_memory_s - a->short_of_memory_s) * RECLAIM_PER_SHORTAGE);
    transfer(split, CAUSE_WORK, CAUSE_MEMORY,
             transfer(split, CAUSE_CPU_SPEED, CAUSE_MEMORY, reclaim_s));

    /* Neighbours spoil the caches. */
    double speed_s = split->parts_s[CAUSE_CPU_SPEED];
    if (sides_have_same_cores(split->comparison->a, split->comparison->b) &&
        fabs(speed_s) < split->scale_s * log(CROWDED_SLOWDOWN))
        transfer(split, CAUSE_CPU_SPEED, CAUSE_CONTENTION, split->parts_s[CAUSE_CONTENTION] / 2);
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
    double a_s = run_active_s(a), b_s = run_active_s(b), log_ratio = log(b_s / a_s);
    Split split = {.comparison = comparison,
                   .unexplained_s = b->wall_s - a->wall_s,
                   .scale_s = fabs(log_ratio) > 1e-9 ? (b_s - a_s) / log_ratio : a_s};
    for (size_t i = 0; i < SLEEPING_STALLS; i++)
        charge(&split, STALLS[i].cause,
               b->stalled_s[STALLS[i].bound] - a->stalled_s[STALLS[i].bound]);

    charge(&split, CAUSE_CONTENTION,
           split.scale_s * (log_ratio - log(running_s(b) / running_s(a))));

    double speed = isnan(changes->cpu_time_ratio) ? 1 : changes->cpu_time_ratio;
    double by_work = log(mean_cpu_s(comparison->b) / mean_cpu_s(comparison->a) / speed);
    double by_cpu_time = log(fmax(b->cpu_s, SHORTEST_S) / fmax(a->cpu_s, SHORTEST_S));
    charge(&split, CAUSE_WORK, split.scale_s * by_work);
    charge(&split, CAUSE_CPU_SPEED, split.scale_s * (by_cpu_time - by_work));
    explain_busy_cores(&split, a, b, changes);
    explain_side_effects(&split, a, b);
    return split;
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
}

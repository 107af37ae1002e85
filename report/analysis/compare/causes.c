/* A run's wall time is the time that it slept or stalled on I/O plus the time that it was active:
 *
 *     active time = work x CPU time per unit of work / busy cores x slowdown by other programs.
 *
 * The first are compared directly. The product is split by logarithmic means, which is exact, and
 * the same whichever factor is taken first and whichever side is A. */
#include "report/analysis/compare/causes.h"

#include <math.h>

/* A stall takes the blame for idle cores only if it is itself more than a trace. */
constexpr double SMALLEST_STALL_SHARE = 0.1;
constexpr double SMALLEST_STALL_S = 0.05;
/* The most that a crowded machine is taken to lengthen CPU time by. */
constexpr double CROWDED_SLOWDOWN = 1.35;
/* CPU time is blamed on memory only in proportion to the shortage that the verdict saw. */
constexpr int RECLAIM_PER_SHORTAGE = 2;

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

/* A figure of 0 counts as tiny. */
static double log_of_ratio(double b, double a)
{
    return log(fmax(b, SHORTEST_S) / fmax(a, SHORTEST_S));
}

static double logarithmic_mean(double a, double b)
{
    return fabs(log(b / a)) > 1e-9 ? (b - a) / log(b / a) : a;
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

/* The largest of the first `count` stalls that could be off by what is unexplained, or else
 * `otherwise`. A stall may have been seen only in part, but it cannot be less than nothing. */
static Cause stall_behind(const Split *split, size_t count, Cause otherwise)
{
    double largest_s = SMALLEST_STALL_S, amount_s = split->unexplained_s;
    for (size_t i = 0; i < count; i++) {
        double part_s = split->parts_s[STALLS[i].cause];
        double needed_s = fabs(amount_s) * (part_s * amount_s > 0 ? SMALLEST_STALL_SHARE : 1);
        if (fabs(part_s) > fmax(largest_s, needed_s)) {
            largest_s = fabs(part_s);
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
    double by_sleep = log_of_ratio(a->weighted_awake_s, b->weighted_awake_s) -
                      log(run_active_s(a) / run_active_s(b));
    charge_up_to(split, stall_behind(split, SLEEPING_STALLS, CAUSE_WAITING),
                 split->scale_s * by_sleep);

    /* Jobs that queue, with no neighbour to blame, had fewer cores than the build as a whole. */
    double by_queues = log1p(b->queued_s / fmax(b->cpu_s, SHORTEST_S)) -
                       log1p(a->queued_s / fmax(a->cpu_s, SHORTEST_S));
    charge_up_to(split, stall_behind(split, G_N_ELEMENTS(STALLS), CAUSE_CPUS),
                 split->scale_s * by_queues);

    /* Added work may also have filled cores that were idle, and so cost less than its share. */
    charge_up_to(split, CAUSE_WORK, -split->parts_s[CAUSE_WORK]);

    charge(split, stall_behind(split, G_N_ELEMENTS(STALLS), CAUSE_JOBS), split->unexplained_s);
}

/* Moves as much as `evidence_s` accounts for. */
static void transfer(Split *split, Cause from, Cause to, double evidence_s)
{
    double moved_s = overlap(split->parts_s[from], evidence_s);
    split->parts_s[from] -= moved_s;
    split->parts_s[to] += moved_s;
}

/* A shortage and a neighbour also lengthen CPU time, where they pass for something else. */
static void explain_extra_cpu_time(Split *split, const RunDigest *a, const RunDigest *b)
{
    bool same_cores = sides_have_same_cores(split->comparison->a, split->comparison->b);
    /* Pages are reclaimed and faulted in again on the build's own time, mostly in the kernel. */
    double shortage_s = RECLAIM_PER_SHORTAGE * (b->short_of_memory_s - a->short_of_memory_s);
    double by_kernel_s = split->scale_s * log(a->user_share / b->user_share);
    transfer(split, CAUSE_CPU_SPEED, CAUSE_MEMORY,
             same_cores ? shortage_s : overlap(by_kernel_s, shortage_s));

    /* Neighbours spoil the caches. */
    if (same_cores &&
        fabs(split->parts_s[CAUSE_CPU_SPEED]) < split->scale_s * log(CROWDED_SLOWDOWN))
        transfer(split, CAUSE_CPU_SPEED, CAUSE_CONTENTION, split->parts_s[CAUSE_CONTENTION] / 2);
}

/* A second more of sleep costs at most a second. Beyond that, it is the same sleep that now
 * overlaps with less, because fewer jobs ran at once. */
static void explain_exposed_sleep(Split *split, const RunDigest *a, const RunDigest *b)
{
    double scale_s = logarithmic_mean(a->wall_s, b->wall_s), slept_s = b->asleep_s - a->asleep_s;
    if (split->comparison->a->jobs != split->comparison->b->jobs)
        slept_s = overlap(slept_s, scale_s * log_of_ratio(b->asleep_s, a->asleep_s));
    double waiting_s = split->parts_s[CAUSE_WAITING];
    double exposed_s = waiting_s - overlap(waiting_s, slept_s);
    double by_overlap = log_of_ratio(a->occupied_s / a->wall_s, b->occupied_s / b->wall_s);
    transfer(split, CAUSE_WAITING, CAUSE_JOBS, overlap(exposed_s, scale_s * by_overlap));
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
    Split split = {.comparison = comparison,
                   .unexplained_s = b->wall_s - a->wall_s,
                   .scale_s = logarithmic_mean(run_active_s(a), run_active_s(b))};
    for (size_t i = 0; i < SLEEPING_STALLS; i++)
        charge(&split, STALLS[i].cause,
               b->stalled_s[STALLS[i].bound] - a->stalled_s[STALLS[i].bound]);

    charge(&split, CAUSE_CONTENTION,
           split.scale_s * log(run_active_s(b) / running_s(b) / (run_active_s(a) / running_s(a))));

    double speed = isnan(changes->cpu_time_ratio) ? 1 : changes->cpu_time_ratio;
    double by_work = log(mean_cpu_s(comparison->b) / mean_cpu_s(comparison->a) / speed);
    /* CPU time that no process accounts for is no sign of other work. */
    double unseen =
        -log1p(-fmax(comparison->a->unattributed_share, comparison->b->unattributed_share));
    if (changes->changed_count == 0 && changes->related)
        by_work -= copysign(fmin(fabs(by_work), unseen), by_work);
    double by_cpu_time = log_of_ratio(b->cpu_s, a->cpu_s);
    charge(&split, CAUSE_WORK, split.scale_s * by_work);
    charge(&split, CAUSE_CPU_SPEED, split.scale_s * (by_cpu_time - by_work));
    explain_busy_cores(&split, a, b, changes);
    explain_extra_cpu_time(&split, a, b);
    explain_exposed_sleep(&split, a, b);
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

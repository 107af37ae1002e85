/* One or more runs of a build, reduced to what comparing needs: a side of `compare`, or the
 * baseline of `check`. Each run's recording can be freed before the next is loaded. */
#pragma once

#include "report/analysis/compare/work.h"

/* What can make a run take longer. docs/compare.md defines them. */
typedef enum {
    CAUSE_WORK,
    CAUSE_CPU_SPEED,
    CAUSE_CPUS,
    CAUSE_JOBS,
    CAUSE_MEMORY,
    CAUSE_DISK,
    CAUSE_CONTENTION,
    CAUSE_WAITING,
    CAUSE_NOISE,
    CAUSE_COUNT
} Cause;

/* Stands in for a time of 0, to keep logarithms finite. */
constexpr double TINY_TIME_S = 1e-6;

/* A slice of the timeline, without the time that it lost. */
typedef struct {
    float running_s;
    float cpu_s;
} RunningSlice;

/* Where the time of one run went. */
typedef struct {
    const char *path; /* of its recording; interned */
    double wall_s;
    double lost_s[CAUSE_COUNT]; /* to memory, disk, contention and waiting; 0 for the rest */
    double active_s;            /* wall_s less the time lost to memory, disk and waiting */
    double running_s;           /* active_s less the time lost to contention */
    double memory_bound_s;      /* by the verdict, which also counts reclaim on the build's cores */
    GArray *slices;             /* of RunningSlice */

    /* Summed over the invocations. */
    double cpu_s;
    double queued_s; /* waiting for a core */
    double asleep_s;
    double weighted_asleep_s; /* the part of their weighted time in which they slept */
} RunTimes;

/* What makes a run less fit to compare. */
typedef enum {
    FLAW_NONE,
    FLAW_STILL_RUNNING,
    FLAW_INCOMPLETE, /* and no longer running */
    FLAW_FAILED,
    FLAW_PAUSED,
    FLAW_MISSED_PROCESSES,
    FLAW_SLOWED_BY_TRACER,
    FLAW_UNLIKE_FIRST, /* its work, cores or slots differ from the first run's */
    FLAW_COUNT
} RunFlaw;

typedef struct {
    char *name;
    GArray *runs; /* of RunTimes, the fastest first */
    Work work;    /* that of the first run, with the mean of its times over all */
    size_t flawed_runs[FLAW_COUNT];

    const RunTimes *median; /* the faster one, where two runs are in the middle */
    double wall_s;          /* the median, which is then midway between those two */
    double mean_cpu_s;
    double core_speed;  /* see recording/model/core_speed.h */
    double close_speed; /* on SCALE_SAME_CONDITIONS, like the speeds in `work` */
    uint64_t speed_conditions;
    double core_speed_error;
    double instructions_per_cycle; /* of the first run, or NAN */
    double mean_cache_hits;        /* NAN where some run's are unknown */

    /* Of the first run that was added. The text is interned. */
    const char *command;
    const char *compiler; /* the one that did the most work, or null */
    Host host;
    int32_t slots;
    bool has_slots; /* some driver ran jobs in slots; without that, `slots` is 1 */
    bool is_governed;
    Bound bound;

    const char *price_label; /* the first value of price_per_hour among the runs, or null */
    double price_per_hour;   /* NAN until the caller has parsed that */
    const char *currency;    /* its sign or code, or "" */
    bool is_outsider;        /* in a ranking: most of the other sides built something else */

    /* The most that sampling can have missed: of one invocation's time, and of all CPU time. */
    double sampling_error_s;
    double unattributed_share;

    GHashTable *limited_values; /* of a baseline: see baseline_add_run */
    size_t omitted_runs;        /* of a baseline's folder, which were no repeats of the latest */
} RunSet;

RunSet *run_set_new(const char *name);
/* It does not need the recording's processes. */
void run_set_add(RunSet *set, const Profile *profile);
/* The same, unless the run did not finish, or did other work than the first. */
bool run_set_add_if_repeat(RunSet *set, const Profile *profile);
/* The parts of those two: filling an empty set, and taking all but the work from a set of one. */
void run_set_start(RunSet *set, const Profile *profile);
void run_set_take_times(RunSet *set, const RunSet *run);
void run_set_free(RunSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSet, run_set_free)

static inline size_t run_set_incomplete_runs(const RunSet *set)
{
    return set->flawed_runs[FLAW_STILL_RUNNING] + set->flawed_runs[FLAW_INCOMPLETE];
}

static inline size_t run_set_unfinished_runs(const RunSet *set)
{
    return run_set_incomplete_runs(set) + set->flawed_runs[FLAW_FAILED];
}

/* What puts B's close_speed, and its items' speeds, on the scale of A's. */
double run_set_speed_scale(const RunSet *a, const RunSet *b);

/* Why its wall time may be that of only a part of the build, or FLAW_NONE. */
RunFlaw run_set_unfinished(const RunSet *set);
/* NAN without a price. */
double run_set_cost_per_build(const RunSet *set);

/* One or more runs of a build, reduced to what comparing needs: a side of `compare`, or the
 * baseline of `check`. Each run's recording can be freed before the next is loaded. */
#pragma once

#include "report/analysis/compare/run_times.h"
#include "report/analysis/compare/work.h"

/* What makes a run less fit to compare. */
typedef enum {
    FLAW_NONE,
    FLAW_STILL_RUNNING,
    FLAW_INCOMPLETE, /* and no longer running */
    FLAW_FAILED,
    FLAW_PAUSED,
    FLAW_MISSED_PROCESSES,
    FLAW_UNLIKE_FIRST, /* its work, cores or slots differ from the first run's */
    FLAW_COUNT
} RunFlaw;

typedef struct {
    char *name;
    GArray *runs; /* of RunTimes, the fastest first */
    Work work;    /* the mean over the runs */
    size_t flawed_runs[FLAW_COUNT];

    const RunTimes *median; /* the faster one, where two runs are in the middle */
    double wall_s;          /* the median, which is then midway between those two */
    double mean_cpu_s;

    /* Of the first run that was added. The text is interned. */
    const char *command;
    const char *compiler; /* the one that did the most work, or null */
    Host host;
    int32_t slots;
    bool has_slots;          /* some driver ran jobs in slots; without that, `slots` is 1 */
    const char *price_label; /* the value of price_per_hour, or null */
    double price_per_hour;   /* NAN until the caller has parsed that */
    Bound bound;

    /* The most that sampling can have missed: of one invocation's time, and of all CPU time. */
    double sampling_error_s;
    double unattributed_share;

    GHashTable *limited_values; /* of a baseline: see baseline_add_run */
} RunSet;

RunSet *run_set_new(const char *name);
/* It does not need the recording's processes. */
void run_set_add(RunSet *set, const Profile *profile);
void run_set_free(RunSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSet, run_set_free)

static inline size_t run_set_incomplete_runs(const RunSet *set)
{
    return set->flawed_runs[FLAW_STILL_RUNNING] + set->flawed_runs[FLAW_INCOMPLETE];
}

/* Why its wall time may be that of only a part of the build, or FLAW_NONE. */
RunFlaw run_set_unfinished(const RunSet *set);
/* NAN without a price. */
double run_set_cost_per_build(const RunSet *set);

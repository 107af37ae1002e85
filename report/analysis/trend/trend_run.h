/* One run of a history, reduced to the few figures that are kept for every run. */
#pragma once

#include "report/analysis/compare/run_set.h"
#include "report/analysis/trend/signal.h"

typedef enum { FIGURE_WALL, FIGURE_CPU, FIGURE_MEMORY, FIGURE_COUNT } Figure;

/* Why a run is in no series. */
typedef enum {
    OMISSION_NONE,
    OMISSION_FAILED,
    OMISSION_KILLED,
    OMISSION_INCOMPLETE,
    OMISSION_NOTHING_BUILT,
    OMISSION_DAMAGED,
    OMISSION_COUNT
} Omission;

/* Enough that a stage which is among the heaviest in one run is known in the others. */
constexpr size_t STAGES_KEPT = 64;

typedef struct TrendRun TrendRun;

struct TrendRun {
    char *path;
    int64_t file_bytes;
    int64_t started_unix_us;
    GArray *labels;     /* of Label. All of a run's text but its path is interned */
    const char *commit; /* or null */
    const char *command;
    uint64_t command_key; /* the same for commands that differ only in paths and random names */
    const char *directory;
    const char *host_name; /* its label `runner`, or else the host's own */
    const char *cpu_model;
    double cpus;
    int64_t host_memory_bytes;
    const char *capture; /* the method */
    bool is_governed;
    bool is_incremental;
    int64_t outputs;
    size_t process_count;

    double measured[FIGURE_COUNT]; /* seconds and bytes; NAN where unknown */
    double crowding;     /* its wall time, over what that would be without other programs */
    double active_share; /* of the latter, in which it kept a core busy */
    double core_speed;   /* or NAN */
    double close_speed;  /* the same, on SCALE_SAME_CONDITIONS */
    uint64_t speed_conditions;
    double minor_faults; /* or NAN */

    /* The rest is the pass's result. */
    size_t index;   /* in order of time */
    size_t rank;    /* the same, but a commit's later runs follow its first */
    int32_t series; /* or NONE */
    bool is_first_of_commit;
    Omission omission;
    GError *damage;
    double slowness; /* of its machine, over the usual one of its series */
    /* Only of a run that has been read in full. */
    WorkItems stages;            /* the heaviest */
    const TrendRun *linked_from; /* or null */
    Estimate link;               /* its work over that run's */
};

/* The recording needs only its totals. See recording_open_totals. */
TrendRun *trend_run_new(const Recording *recording, int64_t file_bytes);
void trend_run_free(TrendRun *run);

/* What a figure would have been on cores that are `slowness` times as fast. */
static inline double on_faster_cores(double value, double active_share, double slowness)
{
    return value * (1 - active_share + active_share / slowness);
}

/* A figure of the run or of one of its stages, on a quiet host of the usual speed. */
double trend_run_adjust(const TrendRun *run, Figure figure, double value, double active_share);

static inline double trend_run_adjusted(const TrendRun *run, Figure figure)
{
    return trend_run_adjust(run, figure, run->measured[figure], run->active_share);
}

/* How many times longer it took than on such a host. */
static inline double trend_run_host_factor(const TrendRun *run)
{
    return 1 / trend_run_adjust(run, FIGURE_WALL, 1, run->active_share);
}

/* Adds a run's whole recording to the set. Two threads may call it at once. */
typedef bool AddToSet(const char *path, RunSet *set, const void *data, GError **error);

typedef struct {
    AddToSet *read;
    const void *data;
    int64_t budget_bytes; /* of recordings to read in full for one purpose */
} RunReader;

/* A set of so many runs, or null if none could be read. The first stands for their files. */
RunSet *trend_runs_read(TrendRun *const *runs, size_t count, const RunReader *reader);

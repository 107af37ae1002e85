/* The build's wall time, cut into slices at its samples. */
#pragma once

#include "base/order.h"
#include "recording/model/recording.h"
#include "report/analysis/verdict/bound.h"

/* The wall time that would be saved without each hindrance. The last three are `contention`. */
typedef struct {
    int64_t memory_ns; /* paging */
    int64_t held_ns;   /* the rest of `memory`: jobs were held beside idle cores */
    int64_t disk_ns;
    int64_t neighbours_ns;
    int64_t steal_ns;
    int64_t recorder_ns;
} Losses;

/* A figure is UNKNOWN where the host gave none. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t cpu_ns;       /* used by the build within the slice; always known */
    int64_t memory_bytes; /* needed at its end */
    int64_t read_bytes;   /* within the slice, like the rest */
    int64_t write_bytes;
    int64_t major_faults;
    int64_t refaults;
    int64_t oom_kills;
    double others_cores;    /* used by other programs, of the cores that the build may use */
    int64_t held_asleep_ns; /* that would be `waiting`, had no job been held */
    Losses lost;
    Verdict verdict;
} Slice;

typedef struct {
    Slice *slices; /* they cover the build from start to end, and there is at least one */
    size_t count;
    Losses lost;             /* over all of them */
    int64_t steal_in_cpu_ns; /* the part of the build's CPU time that the hypervisor had */
    int64_t holding_ns;      /* for which the governor held any job */
} Timeline;

/* With the verdict on each slice. The caller frees the slices. */
Timeline timeline_judge(const Recording *recording);
/* For a build that is still running. */
Verdict verdict_between(const Host *host, const Sample *before, const Sample *after);

static inline double slice_ns(const Slice *slice)
{
    return (double)(slice->end_ns - slice->start_ns);
}

/* The index of the slice that holds `time_ns`. */
static inline size_t slice_at(const Timeline *timeline, int64_t time_ns)
{
    return COUNT_BELOW(timeline->slices, timeline->count - 1, end_ns, time_ns + 1);
}

/* Divides amounts, each spread evenly over a span of time, among the slices. A long span costs no
 * more than a short one. */
typedef struct {
    const Timeline *timeline;
    double *amounts;
    double *rate_changes; /* from the slice before, of the spans that cover a whole slice */
} Spread;

Spread spread_start(const Timeline *timeline);
void spread_add(Spread *spread, int64_t start_ns, int64_t end_ns, double amount);
/* A new array with the amount in each slice. */
double *spread_finish(Spread *spread);

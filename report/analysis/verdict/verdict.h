/* Shares each instant of wall time among what limited the build then. See docs/verdict.md. */
#pragma once

#include "recording/model/recording.h"

struct Profile;

typedef enum {
    BOUND_CPU,
    BOUND_MEMORY,
    BOUND_DISK,
    BOUND_SERIAL,
    BOUND_CONTENTION,
    BOUND_WAITING,
    BOUND_COUNT
} Bound;

extern const char *const BOUND_NAMES[BOUND_COUNT];

typedef struct {
    Bound bound;                /* the largest share */
    double shares[BOUND_COUNT]; /* they sum to 1 */
} Verdict;

extern const Verdict OUT_OF_MEMORY;

/* The wall time that would be saved without each hindrance. A bound's share of the verdict can be
 * larger than this: see LOSS_WEIGHT. */
typedef struct {
    int64_t memory_ns;
    int64_t disk_ns;
    int64_t neighbours_ns;
    int64_t steal_ns;
} Losses;

void losses_add(Losses *total, const Losses *part);

/* A stretch of wall time between two samples. A figure is UNKNOWN where the host gave none. */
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
    int64_t others_cpu_ns; /* used by other programs, on the cores that the build may use */
    Losses lost;
    Verdict verdict;
} Slice;

typedef enum { CONFIDENCE_LOW, CONFIDENCE_MEDIUM, CONFIDENCE_HIGH, CONFIDENCE_COUNT } Confidence;

extern const char *const CONFIDENCE_NAMES[CONFIDENCE_COUNT];

/* Whether a build ran out of memory, from the best case to the worst. */
typedef enum {
    OOM_NONE,
    OOM_SURVIVED, /* the OOM killer took a process, and the build went on */
    OOM_AT_LIMIT, /* the recording was cut short with memory at its limit */
    OOM_FATAL,    /* the OOM killer took a process, and the build failed */
} OomOutcome;

/* Slices that cover the build from start to end. There is at least one. */
typedef struct {
    Slice *slices;
    size_t count;
    Losses lost;           /* over all of them */
    Confidence confidence; /* in the verdict on the whole build */
    const char *doubt;     /* why it is not high, as a clause; or null */
    bool unseen_work;      /* it slept while a daemon may have done its work */
    OomOutcome oom;
    size_t oom_victim_count;
    int64_t memory_limit_bytes; /* see binding_memory_bytes */
    int64_t steal_in_cpu_ns;    /* the part of the build's CPU time that the hypervisor had */
    /* By invocation: the parts of its weighted time in which the build was serial, and asleep. */
    int64_t *serial_ns;
    int64_t *waiting_ns;
} Timeline;

typedef struct {
    Verdict whole;
    Timeline timeline;
} Verdicts;

/* The pass that fills in the timeline, and the verdict of the build and of each stage. It needs
 * the stages and weighted times, and may add blind spots. The jobs are not there yet. */
void verdict_analyse(struct Profile *profile);
void timeline_clear(Timeline *timeline);

/* Such a build still gets a verdict, but not one to put into words. */
bool is_too_short_to_judge(const Recording *recording);

/* The verdict on the time between two samples of a running build. */
Verdict verdict_between(const Host *host, const Sample *before, const Sample *after);

/* Adds `weight` times the shares of `part` to `total`, which starts at zero and is then settled. */
void verdict_add(Verdict *total, const Verdict *part, double weight);
/* Scales the shares to sum to 1 and names the largest. No shares at all become `serial`. */
void verdict_settle(Verdict *verdict);
Bound verdict_largest(const Verdict *verdict);

/* The slice that holds `time_ns`. */
const Slice *timeline_at(const Timeline *timeline, int64_t time_ns);

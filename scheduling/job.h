/* What the governor knows of one job. Times are on its own clock, which stands still while the
 * build is stopped from outside. */
#pragma once

#include <stdint.h>

/* The same job takes this much longer on a busy machine. */
constexpr double LATE_FACTOR = 1.5;

typedef struct {
    int64_t peak_bytes; /* without mapped files; 0 where there is no guess */
    int64_t length_ns;  /* with the cores that it wants; 0 likewise */
    int64_t chain_ns;   /* from its start to the end of the longest chain that needs it */
    double cores;       /* that it keeps busy */
    bool is_sure;       /* an earlier build ran this very job to its end */

    /* It has this part of its peak not at once, but steadily over the ramp. 0 where unknown. */
    int64_t growth_bytes;
    int64_t ramp_ns;
} Expectation;

/* What it should have once it has run for so long. */
int64_t expected_bytes_after(const Expectation *expected, int64_t ran_ns);

typedef enum { JOB_HELD, JOB_RUNNING, JOB_PAUSED } JobState;

/* What a running job does while it reaches no new peak. */
typedef enum {
    LULL_AT_PEAK,       /* it sleeps on schedule, with about all the memory that it will need */
    LULL_BEFORE_GROWTH, /* it sleeps on schedule, with less */
    LULL_ASLEEP,        /* it is overdue, like the next */
    LULL_BUSY,
    LULL_FOR_PEER, /* it waits for a lock, or for the other end of a named pipe */
    LULL_COUNT,
} Lull;

typedef struct {
    Expectation expected;
    JobState state;
    bool may_hold;
    bool may_pause;
    bool keeps_core; /* it is the next step of a script, which goes on where the last left off */
    int64_t source_bytes; /* of the largest source that its command names, or 0 */
    int64_t arrived_ns;
    int64_t admitted_ns; /* the earlier has the first call on memory */

    /* job_observe keeps these. */
    int64_t bytes;
    int64_t peak_bytes;
    bool is_growing;
    double cores; /* that it has wanted lately */
    int64_t ran_ns;
    int64_t lull_ns[LULL_COUNT]; /* since its last sign of progress */
} GovernedJob;

/* What a running job did since it was last observed. */
typedef struct {
    int64_t elapsed_ns;
    int64_t runnable_ns; /* on a core or waiting for one, summed over its threads */
    int64_t bytes;
    bool waits_for_disk;
    bool waits_for_peer;
} Observation;

void job_set_state(GovernedJob *job, JobState state, int64_t now_ns);
void job_observe(GovernedJob *job, Observation seen, int64_t now_ns);
/* Whether it has had about its expected peak. */
bool job_has_grown(const GovernedJob *job);

/* A job that neither grows nor ends may be waiting for one that is held, and nothing can tell that
 * from slow work. So it gives up its claims one by one, and no wait is endless. */
typedef enum {
    STALL_NONE,
    STALL_LOSES_CORE,
    STALL_LOSES_GROWTH, /* nothing is kept free for it to grow into */
    STALL_LOSES_MARGIN, /* another job may use the memory that is kept back */
    STALL_LOSES_ALL,    /* nobody waits for its end */
} Stall;

Stall job_stall(const GovernedJob *job);

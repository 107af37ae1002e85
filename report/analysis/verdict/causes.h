/* Who is behind a bound: the evidence that the summary and the findings both give. */
#pragma once

#include "report/analysis/graph/graph.h"
#include "report/analysis/profile.h"

/* The pool whose -j kept cores idle while `invocation` ran, or null. */
const Pool *pool_that_held_back(const Profile *profile, size_t invocation);
/* The time in which a pool's -j kept cores idle. */
typedef struct {
    int64_t serial_ns;  /* for a lost jobserver, with the time that its jobs slept one by one */
    int64_t waiting_ns; /* for any other pool, that time */
} HeldBack;

/* A new array with one for each pool, or null where there are no pools. */
HeldBack *held_back_by_pool(const Profile *profile);

typedef enum { SERIAL_DEPENDENCIES, SERIAL_JOBS, SERIAL_CONFIGURE, SERIAL_CAUSE_COUNT } SerialCause;
extern const char *const SERIAL_CAUSE_NAMES[SERIAL_CAUSE_COUNT];

typedef struct {
    SerialCause cause;
    const Pool *pool; /* the one most to blame, for SERIAL_JOBS */
} SerialBlame;

/* What the largest part of the build's serial time comes from. */
SerialBlame blame_serial_time(const Profile *profile);

/* The invocations of one tool, and for how long the build slept on them. */
typedef struct {
    const Invocation *longest;
    int64_t longest_ns;
    int64_t waiting_ns;
    size_t count;
} Sleeper;

/* A new array of Sleeper, the longest wait first. */
GArray *sleepers_of(const Profile *profile);

/* A new array of Neighbour, one to a name, the largest user of the CPU or else the disk first. */
GArray *neighbours_of(const Recording *recording, bool by_io);

/* Whether the processes were small, and what did not fit was the files that they read. */
bool is_short_of_cache(const Profile *profile);

/* The last sample, which holds the counters' totals. All UNKNOWN where there is none. */
Sample final_sample(const Recording *recording);

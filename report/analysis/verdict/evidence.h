/* What explains a verdict: the use of memory, idle cores, sleepers and neighbours. */
#pragma once

#include "base/clock.h"
#include "report/analysis/graph/graph.h"
#include "report/analysis/stages/stage.h"
#include "report/analysis/verdict/contributors.h"
#include "report/analysis/verdict/timeline.h"

/* The parts of some weighted time in which cores were idle. */
typedef struct {
    int64_t serial_ns;
    int64_t waiting_ns;
} IdleTime;

/* A new array with the verdict of each stage. Fills in `idle` for each invocation. */
Verdict *judge_stages(const Stages *stages, const Timeline *timeline, IdleTime *idle);

typedef struct {
    int64_t limit_bytes; /* what it could run short of; UNKNOWN for a limit that is out of sight */
    GArray *holders;     /* of Contributor: each invocation's bytes at the peak */
    int64_t tmpfs_bytes; /* then, in files that no process mapped; 0 where unknown or slight */
    GArray *mounts;      /* of Contributor: the tmpfs mounts that may have held those */
    bool mostly_tmpfs;   /* so that fewer jobs would free little */
    bool short_of_cache; /* the processes fitted, but the files that they read did not */
    int64_t swapped_bytes;
    int64_t reread_bytes;
} MemoryUse;

/* The limit is that of `tightest`, one of the build's steps. */
MemoryUse memory_use_find(const Stages *stages, const Recording *tightest, bool ran_out);

typedef enum {
    SERIAL_DEPENDENCIES,
    SERIAL_CONFIGURE,
    /* These have a Limiter. */
    SERIAL_SLOTS,
    SERIAL_LIMIT,
    SERIAL_LOCK,
    SERIAL_SCRIPT,
    SERIAL_CAUSE_COUNT
} SerialCause;

typedef struct {
    SerialCause cause; /* of the largest part of it */
    Limiter limit;     /* the one most to blame for that cause */
    bool is_unsure; /* the dependencies were not seen, so it may be a limit that was not either */
    /* What each pool's slots caused. Without a jobserver, sleep counts as serial. */
    IdleTime *of_pool;
    Limiter worst[SERIAL_CAUSE_COUNT]; /* by all idle time, of those that are not the build's -j */
    bool *was_limited;                 /* by job: a limit kept cores idle while it ran */
} SerialTime;

SerialTime serial_time_explain(const Invocations *invocations, const Graph *graph,
                               const IdleTime *idle);
void serial_time_clear(SerialTime *serial);

/* Anything sleeps this long now and then. */
constexpr int64_t SHORTEST_SLEEP_NS = NS_PER_MS;

/* For how long it neither ran nor waited for a core. */
double asleep_ns(const Invocation *invocation);
/* The part of its weighted time in which it slept. A driver's is the time when nothing else ran. */
double weighted_sleep_ns(const Invocation *invocation);
/* A new array of Contributor: the wall time for which the build slept in each tool. */
GArray *sleepers_find(const Invocations *invocations, const IdleTime *idle);
/* The longest wait of the kind in which an invocation slept most, and the time of all that kind. */
typedef struct {
    const Wait *wait; /* null where it was not seen to sleep */
    double total_ns;
} MainWait;

/* A new table, for main_wait_of. */
GHashTable *waits_sum(const Invocations *invocations);
MainWait main_wait_of(GHashTable *sums, const Invocation *invocation);
const Invocation *wait_invocation(const Invocations *invocations, const Wait *wait);
/* What held the lock or the other end. Null if that is outside the build, or unknown. */
const Invocation *wait_peer(const Invocations *invocations, const Wait *wait);
/* The name of the program outside the build that has the other end, or null. */
const char *wait_program(const Wait *wait);

/* Signs that the build slept while a daemon, which the recording does not cover, did its work. */
typedef struct {
    const char *sleeper; /* the tool that slept longest; null where there are no such signs */
    int64_t waiting_ns;  /* of all that may have waited for it */
    const Wait *wait;    /* on a socket to it. Where none was seen, the next two are the signs */
    const char *client;  /* a known client that they ran, or null */
    double cores;        /* that other programs used while the build slept */
    /* One that was adopted, but slept while it was waited for, or did much that may have been for
     * others. */
    const Daemon *adopted;
    bool is_shared;
} UnseenDaemon;

UnseenDaemon daemon_find(const Invocations *invocations, const Timeline *timeline,
                         const IdleTime *idle, const GArray *sleepers);

/* The arrays are of Contributor, one to a name. */
typedef struct {
    GArray *sleepers;        /* see sleepers_find */
    GArray *cpu_neighbours;  /* the CPU time of each other program */
    GArray *disk_neighbours; /* the bytes that each read and wrote */
    UnseenDaemon daemon;
} Outside;

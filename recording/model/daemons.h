/* The servers outside the build whose work counts as the build's. Each, and each process that it
 * ran for the build, is an ordinary Process too. See docs/daemons.md. */
#pragma once

#include "recording/model/samples.h"

/* As in Host, but those that it ran under. */
#define DAEMON_LIMITS(X, T)   \
    X(allowed_cpus)           \
    X(quota_millicpus)        \
    X(physical_cores)         \
    X(small_cores)            \
    X(small_capacity_percent) \
    X(small_frequency_khz)    \
    X(memory_bytes)           \
    T(paging_scope)           \
    T(pressure_scope)

#define DAEMON_FIELDS(X, T)                     \
    X(process)                                  \
    T(name)    /* as its users know it */       \
    T(program) /* as waits and neighbours do */ \
    DAEMON_LIMITS(X, T)

/* The build's part of what it and its descendants have used. These are fields of Usage. */
#define DAEMON_USE(X) \
    X(cpu_ns) X(cpu_wait_ns) X(read_bytes) X(write_bytes) X(cancelled_write_bytes) X(major_faults)
#define DAEMON_USE_LEVELS(X) X(memory_bytes) X(running_threads) X(blocked_threads)

// clang-format off
/* As in Sample, but for its own limits. Its cores are unknown where they are the build's. */
#define DAEMON_LIMIT_COUNTERS(X)                                                               \
    X(quota_cpu_ns) X(quota_periods) X(throttled_periods) X(throttled_ns)                      \
    X(memory_limit_hits) X(refaults) X(reclaimed_pages) X(oom_kills)                           \
    X(cpu_some_ns) X(cpu_full_ns) X(memory_some_ns) X(memory_full_ns) X(io_some_ns) X(io_full_ns)
#define DAEMON_CORE_COUNTERS(X) \
    X(cores_busy_ns) X(cores_idle_ns) X(cores_iowait_ns) X(cores_steal_ns)
#define DAEMON_LIMIT_LEVELS(X) X(limited_memory_bytes) X(headroom_bytes)

/* What is known of it so far. */
#define DAEMON_STATE(X)                                                                            \
    X(shared_ns)        /* for which it served others while the build was asking it too */         \
    X(unsure_cpu_ns)    /* that it used then for either. This is in none of the build's figures */ \
    X(has_more_clients) /* 1 where its parent is not the build's only process to have asked it */  \
    X(exact_from_ns)    /* every child that it has started since then was seen; or UNKNOWN */

#define DAEMON_SAMPLE_FIELDS(X, T) \
    X(time_ns) \
    X(process) \
    DAEMON_USE(X) \
    DAEMON_USE_LEVELS(X) \
    DAEMON_LIMIT_COUNTERS(X) \
    DAEMON_CORE_COUNTERS(X) \
    DAEMON_LIMIT_LEVELS(X) \
    DAEMON_STATE(X)
// clang-format on

/* A daemon started `process` for the build's process `client`. */
#define SERVED_FIELDS(X, T) X(process) X(client)

typedef struct {
    DAEMON_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
    /* The loader takes these from its last sample. */
    int64_t cpu_ns;
    DAEMON_STATE(INTEGER_MEMBER)
    bool sets_limits; /* the host has its limits, which mattered more than the build's own */
} Daemon;

typedef struct {
    DAEMON_SAMPLE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} DaemonSample;

typedef struct {
    SERVED_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} Served;

/* What the timed collectors record. Times count from the start of the build. */
#pragma once

#include "recording/usage.h"

/* In these lists X names an integer field, which may be UNKNOWN, and T a text, which may be NULL.
 * Each becomes a struct member and a column of the same name. */
#define INTEGER_MEMBER(name) int64_t name;
#define TEXT_MEMBER(name) const char *name;

/* The machine, and how much of it the build was allowed. */
#define HOST_FIELDS(X, T)                                               \
    T(name)                                                             \
    T(kernel)                                                           \
    T(cpu_model)                                                        \
    T(virtualisation)                                                   \
    T(disk)                                                             \
    X(online_cpus)                                                      \
    X(allowed_cpus)    /* in the affinity mask */                       \
    X(quota_millicpus) /* UNKNOWN without a quota */                    \
    X(total_memory_bytes)                                               \
    X(memory_bytes) /* the lower of the total and the cgroup's limit */ \
    X(swap_bytes)

/* Counters run from the start of the build; levels are those of the moment. */
#define SAMPLE_FIELDS(X, T)                                                   \
    X(time_ns)                                                                \
    X(cpu_ns)       /* the kernel's count for the build's own cgroup */       \
    X(memory_bytes) /* level: anonymous, tmpfs and mapped pages, each once */ \
    X(cache_bytes)  /* level */                                               \
    X(swap_bytes)   /* level */                                               \
    X(read_bytes)                                                             \
    X(write_bytes)                                                            \
    X(major_faults)                                                           \
    X(refaults)                                                               \
    X(oom_kills)

/* One core's busy time since the start of the build. */
#define CORE_SAMPLE_FIELDS(X, T) X(time_ns) X(core) X(busy_ns)

/* A live process's share of memory, which holds until its next row or its end. */
#define MEMORY_SAMPLE_FIELDS(X, T) X(time_ns) X(process) X(bytes)

/* What a program outside the build used between start_ns and time_ns. */
#define NEIGHBOUR_FIELDS(X, T) X(start_ns) X(time_ns) T(name) X(cpu_ns) X(io_bytes)

typedef struct {
    HOST_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} Host;

typedef struct {
    SAMPLE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} Sample;

typedef struct {
    CORE_SAMPLE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} CoreSample;

typedef struct {
    MEMORY_SAMPLE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} MemorySample;

typedef struct {
    NEIGHBOUR_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} Neighbour;

/* The cores that the build could use, which a quota can make fractional. */
static inline double host_cpus(const Host *host)
{
    double cores = host->allowed_cpus > 0 ? (double)host->allowed_cpus : 1;
    double quota = (double)host->quota_millicpus / 1000;
    return quota > 0 && quota < cores ? quota : cores;
}

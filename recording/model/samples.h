/* What the timed collectors record. Times count from the start of the build. */
#pragma once

#include "recording/model/usage.h"

/* In these lists X names an integer field, which may be UNKNOWN, and T a text, which may be null.
 * Each becomes a struct member and a column of the same name. */
#define INTEGER_MEMBER(name) int64_t name;
#define TEXT_MEMBER(name) const char *name;

/* Whose a counter is: the build's alone, a cgroup's that it shares, or the whole host's. */
#define COUNTED_FOR_BUILD "build"
#define COUNTED_FOR_SHARED "shared"
#define COUNTED_FOR_HOST "host"

/* Host.small_core_type for Intel's efficiency cores. */
#define SMALL_CORE_ATOM "atom"

/* The machine, and how much of it the build was allowed. */
#define HOST_FIELDS(X, T)                                               \
    T(name)                                                             \
    T(kernel)                                                           \
    T(architecture)                                                     \
    T(cpu_model)                                                        \
    T(virtualisation)                                                   \
    T(disk)                                                             \
    X(online_cpus)                                                      \
    X(allowed_cpus)    /* in the affinity mask */                       \
    X(quota_millicpus) /* UNKNOWN without a quota */                    \
    X(physical_cores)  /* that the allowed CPUs are threads of */       \
    X(max_frequency_khz)                                                \
    X(small_cores) /* among those */                                    \
    T(small_core_type)                                                  \
    X(small_capacity_percent) /* their mean, of the largest core's */   \
    X(small_frequency_khz)    /* the mean of their highest */           \
    X(total_memory_bytes)                                               \
    X(memory_bytes) /* the lower of the total and the cgroup's limit */ \
    X(swap_bytes)                                                       \
    X(shmem_bytes) /* as in a sample, at the start */                   \
    X(dirty_bytes) /* on the whole host, at the start */                \
    X(page_bytes)                                                       \
    T(paging_scope)   /* of refaults, reclaimed_pages and oom_kills */  \
    T(pressure_scope) /* of the stall times; null where the kernel keeps none */

/* These run from the start of the build. */
#define SAMPLE_COUNTERS(X)                                                                \
    X(cpu_ns) /* the kernel's count for the build's own cgroup */                         \
    /* The build's processes, live and ended. */                                          \
    X(process_cpu_ns)                                                                     \
    X(cpu_wait_ns)                                                                        \
    X(read_bytes)                                                                         \
    X(write_bytes)                                                                        \
    X(cancelled_write_bytes) /* by the processes reaped so far, whoever wrote them */     \
    X(major_faults)                                                                       \
    /* The cgroups that set the build's limits. */                                        \
    X(quota_cpu_ns) /* used by all who share the quota */                                 \
    X(quota_periods)                                                                      \
    X(throttled_periods)                                                                  \
    X(throttled_ns) /* summed over cores */                                               \
    X(memory_limit_hits)                                                                  \
    /* Paging, in Host.paging_scope. */                                                   \
    X(refaults)        /* pages that were evicted and needed again */                     \
    X(reclaimed_pages) /* only cgroup v2 counts them */                                   \
    X(oom_kills)                                                                          \
    /* Time for which some or all of the tasks stalled, in Host.pressure_scope. */        \
    X(cpu_some_ns)                                                                        \
    X(cpu_full_ns)                                                                        \
    X(memory_some_ns)                                                                     \
    X(memory_full_ns)                                                                     \
    X(io_some_ns)                                                                         \
    X(io_full_ns)                                                                         \
    /* The cores that the build may use, whoever used them. Idle time includes iowait. */ \
    X(cores_busy_ns)                                                                      \
    X(cores_idle_ns)                                                                      \
    X(cores_iowait_ns)                                                                    \
    X(cores_steal_ns)                                                                     \
    /* The host. */                                                                       \
    X(host_reclaimed_pages) /* on the newest kernels, for cgroup limits too */            \
    X(written_back_pages)   /* from the page cache, to any file system */                 \
    X(swapped_in_pages)                                                                   \
    X(swapped_out_pages)                                                                  \
    X(disk_reads)                                                                         \
    X(disk_writes)                                                                        \
    X(disk_read_bytes)                                                                    \
    X(disk_write_bytes)                                                                   \
    X(disk_busy_ns) /* of the busiest disk at each moment */                              \
    /* buildstat itself, which is no neighbour. */                                        \
    X(recorder_cpu_ns)                                                                    \
    X(recorder_wait_ns)

/* These are of the moment. */
#define SAMPLE_LEVELS(X)                                                                   \
    X(memory_bytes) /* anonymous, tmpfs and mapped pages, each once */                     \
    X(tmpfs_bytes)  /* the part of it in tmpfs files that no process maps */               \
    X(shmem_bytes)  /* all tmpfs files and shared memory in Host.paging_scope */           \
    X(cache_bytes)  /* of the build's own cgroup, like the next two */                     \
    X(dirty_bytes)                                                                         \
    X(swap_bytes)                                                                          \
    X(shared_dirty_bytes)     /* of the memory cgroup around the build */                  \
    X(limited_memory_bytes)   /* what counts against the limit, with the cache */          \
    X(headroom_bytes)         /* the limit, less what dropping the cache would not free */ \
    X(available_memory_bytes) /* on the host */                                            \
    X(late_ns)                /* how long after it was due this sample was begun */        \
    X(running_threads)        /* the build's, on a core or waiting for one */              \
    X(blocked_threads)        /* in uninterruptible sleep, which is mostly I/O */

#define SAMPLE_FIELDS(X, T) X(time_ns) SAMPLE_COUNTERS(X) SAMPLE_LEVELS(X)

/* One core's busy time since the start of the build. */
#define CORE_SAMPLE_FIELDS(X, T) X(time_ns) X(core) X(busy_ns)

/* One run of the speed probe, on the core that `process` was using. It stands for cpu_ns of the
 * build's CPU time. See recording/model/core_speed.h. */
#define SPEED_SAMPLE_FIELDS(X, T) \
    X(time_ns) X(process) X(cpu_ns) X(cache_ns) X(branch_ns) X(fault_ns)

/* One of the two counts of a thread that ended. The last row has no pid, and the build's totals.
 */
#define HARDWARE_COUNT_FIELDS(X, T) X(time_ns) X(pid) X(instructions) X(cycles)

/* A live process's share of memory, which holds until its next row or its end. file_bytes is
 * all that it has resident of mapped files and shared memory, undivided. anonymous_bytes is the
 * part of its share that is neither. */
#define MEMORY_SAMPLE_FIELDS(X, T) X(time_ns) X(process) X(bytes) X(file_bytes) X(anonymous_bytes)

/* How much a tmpfs has grown during the build, by anybody's doing. It holds until its next row. */
#define TMPFS_SAMPLE_FIELDS(X, T) X(time_ns) T(mount) X(bytes)

/* What a program outside the build used between start_ns and time_ns. */
#define NEIGHBOUR_FIELDS(X, T) X(start_ns) X(time_ns) T(name) X(cpu_ns) X(io_bytes)

/* The whole build was stopped from start_ns to time_ns. A long pause has several rows. */
#define PAUSE_FIELDS(X, T) X(start_ns) X(time_ns)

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
    SPEED_SAMPLE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} SpeedSample;

typedef struct {
    HARDWARE_COUNT_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} HardwareCount;

typedef struct {
    MEMORY_SAMPLE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} MemorySample;

typedef struct {
    TMPFS_SAMPLE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} TmpfsSample;

typedef struct {
    NEIGHBOUR_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} Neighbour;

typedef struct {
    PAUSE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} Pause;

/* With so little of its memory left, a build is at its limit. */
enum { AT_LIMIT_ONE_PART_IN = 10 };

/* How much more the build could have taken before an OOM kill or swap, or UNKNOWN. */
static inline int64_t sample_headroom_bytes(const Host *host, const Sample *sample)
{
    int64_t bytes = sample->headroom_bytes, available = sample->available_memory_bytes;
    if (bytes == UNKNOWN && sample->memory_bytes != UNKNOWN && host->memory_bytes > 0)
        bytes = host->memory_bytes > sample->memory_bytes
                    ? host->memory_bytes - sample->memory_bytes
                    : 0;
    /* Many a host is always nearly full, so that counts only beside a build that is larger. */
    return available > 0 && available < bytes && available < sample->memory_bytes ? available
                                                                                  : bytes;
}

/* The cores that the build could use, which a quota can make fractional. */
static inline double host_cpus(const Host *host)
{
    double cores = host->allowed_cpus > 0 ? (double)host->allowed_cpus : 1;
    double quota = (double)host->quota_millicpus / 1000;
    return quota > 0 && quota < cores ? quota : cores;
}

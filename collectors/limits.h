/* What a process is allowed to use: its affinity, and the tightest limits of its cgroups.
 * libcgroup reads only at a controller's first mount, which need not show these cgroups. */
#pragma once

#include <sched.h>
#include <stdint.h>

#include "collectors/cgroups.h"

typedef struct {
    cpu_set_t affinity;
    int64_t quota_millicpus;     /* UNKNOWN without a quota */
    int64_t memory_bytes;        /* UNKNOWN without a limit */
    const char *quota_directory; /* the cgroups that set them, or null */
    const char *memory_directory;
} Limits;

/* The limits on `pid`, which is in `cgroups`. */
Limits limits_read(pid_t pid, const Cgroup *cgroups);

/* What one cgroup of either version sets itself, or UNKNOWN. */
int64_t limits_quota_millicpus(const char *directory);
int64_t limits_memory_bytes(const char *directory);

/* The limit in one file, or UNKNOWN where it sets none. */
int64_t limits_value(const char *directory, const char *name);
/* The smaller of two limits, either of which may be UNKNOWN. */
int64_t limits_tighter(int64_t a, int64_t b);

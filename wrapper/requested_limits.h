/* --cpus and --memory, which run the build as on a smaller machine. */
#pragma once

#include <glib.h>

#include "collectors/limits.h"

/* Zero asks for no limit. */
typedef struct {
    double cpus;
    int64_t memory_bytes;
} RequestedLimits;

/* Fails unless a program can run under them, and they are no looser than `allowed`. */
bool requested_limits_check(const RequestedLimits *requested, const Limits *allowed,
                            GError **error);

/* Whole CPUs are set by affinity, which needs no privilege and which `nproc` sees. Only a
 * fraction needs a quota as well. */
cpu_set_t requested_affinity(const RequestedLimits *requested, const cpu_set_t *allowed);

/* Whether it falls to the hierarchy `h` to set the limit, where the caller is in `cgroups`. */
bool requested_quota_in(const RequestedLimits *requested, const Cgroup *cgroups, Hierarchy h);
bool requested_memory_in(const RequestedLimits *requested, const Cgroup *cgroups, Hierarchy h);

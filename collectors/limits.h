/* What a process is allowed to use: its affinity, and the tightest limits of its cgroups. */
#pragma once

#include "collectors/build.h"

/* The limits on `pid`, which is in the cgroups `current`. */
void limits_read(Limits *limits, pid_t pid, const CgroupDirectories *current,
                 const CgroupDirectories *mount);
void limits_clear(Limits *limits);

/* What one cgroup of either version sets itself, or UNKNOWN. */
int64_t limits_quota_millicpus(const char *directory);
int64_t limits_memory_bytes(const char *directory);

/* The limit in one file, or UNKNOWN where it sets none. */
int64_t limits_value(const char *directory, const char *name);
/* The smaller of two limits, either of which may be UNKNOWN. */
int64_t limits_tighter(int64_t a, int64_t b);

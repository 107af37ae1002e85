/* What filled memory at its peak. */
#pragma once

#include "report/analysis/profile.h"

/* An invocation's part of the memory in use. */
typedef struct {
    const Invocation *invocation;
    int64_t bytes;
} Holder;

/* A new array of Holder, the largest first. */
GArray *peak_holders(const Profile *profile);

/* The part that was in tmpfs files which no process mapped. 0 where that is unknown or slight. */
int64_t peak_tmpfs_bytes(const Profile *profile);

/* Whether those were most of it, so that fewer jobs would free little. */
static inline bool is_peak_mostly_tmpfs(const Profile *profile)
{
    return peak_tmpfs_bytes(profile) > MAX(profile->stages->peak_memory_bytes, 0) / 2;
}

/* New text, such as "files in /dev/shm". */
char *name_peak_tmpfs(const Profile *profile);

/* The memory that the build has put in tmpfs files and shared memory, which outlives its processes.
 *
 * A cgroup of the build's own counts just that. Any other count includes what other programs put
 * there, so it is believed only as far as the build's processes were seen to write or map. */
#pragma once

#include "collectors/proc/snapshot.h"

/* Starts as zeros. */
typedef struct {
    int64_t level_bytes; /* the kernel's count at the last tick, less that at the start */
    int64_t build_bytes; /* of the growth since the start, like the next */
    int64_t others_bytes;
    int64_t unexplained_bytes; /* the recent part of others_bytes */
    int64_t grew_ns;
    bool build_grew_last;

    int64_t written_bytes; /* these three as of the last tick */
    Usage ended;
    int64_t spare_bytes; /* that the build was seen to add, and the count does not show yet */
} Tmpfs;

/* Sets the sample's tmpfs_bytes. Returns what to add to the sum of the processes' shares, so that
 * each page counts once. `ended` is the use of all the processes that are over. */
int64_t tmpfs_update(Tmpfs *tmpfs, const Host *host, ProcSnapshot *processes, size_t count,
                     const Usage *ended, Sample *sample);

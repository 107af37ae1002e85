/* The memory that the build has put in tmpfs files and shared memory, which outlives its processes.
 *
 * A cgroup of the build's own counts just that. Any other count includes what other programs put
 * there, so it is believed only as far as the build's processes were seen to write or map. */
#pragma once

#include "collectors/proc/snapshot.h"

typedef struct Tmpfs Tmpfs;

/* Needs Host.paging_scope and Host.shmem_bytes. Free it with g_free. */
Tmpfs *tmpfs_new(const Host *host);

/* Sets the sample's tmpfs_bytes. Returns what to add to the sum of the processes' shares, so that
 * each page counts once. `ended` is the use of all the processes that are over. */
int64_t tmpfs_update(Tmpfs *tmpfs, ProcSnapshot *processes, size_t count, const Usage *ended,
                     Sample *sample);

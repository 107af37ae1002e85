/* How much memory the build had, what filled it at the peak, and what did not fit. */
#pragma once

#include "report/analysis/stages/stage.h"
#include "report/analysis/verdict/contributors.h"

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
void memory_use_clear(MemoryUse *memory);

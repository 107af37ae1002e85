/* A live process of the build, as /proc last showed it. */
#pragma once

#include <time.h>

#include "collectors/allowance.h"
#include "recording/write/recorder.h"

typedef struct Watched {
    LiveProcess live;
    clockid_t cpu_clock;
    bool gone;             /* it has ended, though the recorder still lists it */
    bool ran;              /* since the tick before */
    bool forked;           /* and has not run a program of its own since */
    guint name;            /* a hash of its program's name */
    Usage usage;           /* CPU, the wait for it, I/O and major faults, so far */
    int64_t reaped_cpu_ns; /* of the children that it has waited for */
    int running_threads;
    int blocked_threads;
    int64_t virtual_bytes;
    int64_t anonymous_bytes; /* resident, like the next */
    int64_t mapped_bytes;

    /* See memory_shares.h. */
    int64_t borrowed_bytes; /* anonymous memory that is counted for its relatives, or UNKNOWN */
    bool in_family;
    double mapped_share; /* of its mapped pages, the part that counts for it */
    int64_t share_bytes;
    int64_t recorded_share_bytes;

    /* See tmpfs.h. */
    int64_t user_ns;
    int64_t system_ns;        /* with the children that it reaped */
    int64_t recent_system_ns; /* the most that this can have grown when it last ran */
    int64_t shmem_bytes;      /* the part of mapped_bytes, or UNKNOWN */
    int64_t
        diskless_write_bytes; /* to pipes, devices and tmpfs, with the children that it reaped */
} Watched;

Watched watched_new(const LiveProcess *live);

/* Costs one system call if the process has slept since the last time. */
void watched_refresh(Watched *process);

void watched_read_shmem(Watched *process);
void watched_read_writes(Watched *process);

/* Its anonymous memory, with each page divided among those who share it, or UNKNOWN. The kernel
 * walks the page tables for this, at about 10 ms a GiB. */
int64_t watched_proportional_bytes(const Watched *process);

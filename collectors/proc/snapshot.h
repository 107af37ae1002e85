/* A live process of the build, as /proc showed it at the sampler's last tick. */
#pragma once

#include <time.h>

#include "collectors/process_table.h"

typedef struct {
    int64_t id; /* these three are as in its LiveProcess */
    int64_t parent;
    pid_t pid;
    clockid_t cpu_clock;
    bool gone;   /* it has ended, though the table still lists it */
    bool ran;    /* since the tick before */
    bool forked; /* and has not run a program of its own since */
    guint name_hash;
    Usage usage;           /* so far, without its peak and its context switches */
    int64_t reaped_cpu_ns; /* of the children that it has waited for */
    int running_threads;
    int blocked_threads;
    int64_t virtual_bytes;
    int64_t anonymous_bytes; /* resident, like the next */
    int64_t mapped_bytes;

    /* See timed/memory_shares.h. */
    int64_t borrowed_bytes; /* anonymous memory that is counted for its relatives, or UNKNOWN */
    bool in_family;
    double mapped_share; /* of its mapped pages, the part that counts for it */
    int64_t share_bytes;
    int64_t recorded_share_bytes;

    /* See timed/tmpfs.h. */
    int64_t user_ns;
    int64_t system_ns;            /* with the children that it reaped, like the last */
    int64_t recent_system_ns;     /* the most that this can have grown when it last ran */
    int64_t shmem_bytes;          /* the part of mapped_bytes, or UNKNOWN */
    int64_t diskless_write_bytes; /* to pipes, devices and tmpfs */
} ProcSnapshot;

ProcSnapshot proc_snapshot_new(const LiveProcess *live);

/* Costs one system call if the process has slept since the last time. */
void proc_snapshot_refresh(ProcSnapshot *process);

void proc_snapshot_read_shmem(ProcSnapshot *process);
void proc_snapshot_read_writes(ProcSnapshot *process);

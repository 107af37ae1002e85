/* A live process of the build, as /proc showed it at the sampler's last tick. */
#pragma once

#include "collectors/process_table.h"

typedef struct {
    int64_t id; /* these four are as in its LiveProcess */
    int64_t parent;
    pid_t pid;
    bool is_polled;
    bool gone; /* it has ended, though the table still lists it */
    bool ran;  /* since the tick before */
    ProcStat stat;
    Usage usage; /* so far, without its peak and its context switches */
    int running_threads;
    int blocked_threads;
    int64_t virtual_bytes;
    int64_t anonymous_bytes; /* resident, like the next */
    int64_t mapped_bytes;

    /* See timed/memory_shares.h. */
    int64_t relatives_bytes; /* anonymous memory that is counted for its relatives, or UNKNOWN */
    bool in_family;
    double mapped_share; /* of its mapped pages, the part that counts for it */
    int64_t share_bytes;
    int64_t recorded_share_bytes;

    /* See timed/tmpfs.h. */
    int64_t recent_system_ns;     /* the most that it and its children can just have used */
    int64_t shmem_bytes;          /* the part of mapped_bytes, or UNKNOWN */
    int64_t diskless_write_bytes; /* to pipes, devices and tmpfs */
} ProcSnapshot;

ProcSnapshot proc_snapshot_new(const LiveProcess *live);

/* Costs one system call if the process has slept since the last time. */
void proc_snapshot_refresh(ProcSnapshot *process);
/* Only its virtual, anonymous and mapped bytes. */
void proc_snapshot_read_memory(ProcSnapshot *process);

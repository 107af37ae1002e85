/* A task has a number in each PID namespace that it is in. buildstat uses those of its own, but
 * /proc may be an outer namespace's, as after `unshare --pid --fork`. The privileged eBPF helper
 * links this, so it uses only the C library. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

enum { MAX_NAMESPACE_DEPTH = 32 }; /* the kernel's */

typedef struct {
    int64_t parent; /* as /proc numbers it */
    int64_t uid;
    int levels;
    pid_t pids[MAX_NAMESPACE_DEPTH + 1]; /* in each of its namespaces, from that of /proc inwards */
    ino_t namespace; /* 0 unless the kernel lets us inspect the process, as ptrace(2) describes */
} TaskIdentity;

/* With 0, our own. */
TaskIdentity task_identity(int64_t proc_tid);

/* These three give 0 where they cannot tell. */
pid_t pid_in_proc(pid_t tid);
pid_t pid_from_proc(pid_t proc_tid);
/* The number by which `viewer`, which may be in an inner namespace, knows the task. */
pid_t pid_as_seen_by(pid_t viewer, pid_t tid);

/* A task has a number in each PID namespace that it is in. buildstat uses those of its own, but
 * /proc may be an outer namespace's, as after `unshare --pid --fork`. Each of these gives 0 where
 * it cannot tell. */
#pragma once

#include <sys/types.h>

pid_t pid_in_proc(pid_t tid);
pid_t pid_from_proc(pid_t proc_tid);

/* The number by which `viewer`, which may be in an inner namespace, knows the task. */
pid_t pid_as_seen_by(pid_t viewer, pid_t tid);

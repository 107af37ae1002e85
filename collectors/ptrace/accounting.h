/* Works out a traced process's own use with as few reads of /proc as it can, since they are most
 * of what tracing costs. Each stop comes with an rusage for free. That is exact for a process
 * without children, except for its peak memory, which it inherits across exec, and for its
 * cancelled writes, which rusage lacks. */
#pragma once

#include "collectors/proc/usage.h"
#include "recording/write/row_writer.h"

typedef struct {
    bool has_children;
    int64_t started_ns;
    int64_t unended_children;    /* whose death has not been seen: alive, or no longer traced */
    int64_t children_rss_bytes;  /* the largest peak in the rusage of those that have ended */
    int64_t inherited_rss_bytes; /* the peak in its rusage at its latest exec, or 0 */
    int64_t reaped_cpu_ns;       /* of its children, as rusage last counted them */
    Usage io;                    /* of all its threads, when the first one exited */
    Usage threads;               /* of those that have exited */
} Account;

Account account_new(void);
void account_fork(Account *parent);
/* With the rusage that came with the child's death. */
void account_child_death(Account *parent, const struct rusage *rusage);
/* Fills in the prior figures of `exec`, whose process must be set. */
void account_exec(Account *account, pid_t pid, const struct rusage *rusage, RawExec *exec);
void account_thread_exit(Account *account, pid_t pid, pid_t tid, const struct rusage *rusage);
/* The same without /proc, which leaves a parent with only its CPU time. */
void account_thread_exit_unread(Account *account, pid_t pid, const struct rusage *rusage);
/* Once the process is dead. Freeing its memory can be most of a short process's CPU time. */
Usage account_close(const Account *account, const struct rusage *rusage);

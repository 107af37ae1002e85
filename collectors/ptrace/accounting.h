/* Works out a traced process's own use with as few reads of /proc as it can, since they are most
 * of what tracing costs. Each stop comes with an rusage for free. That is exact for a process
 * without children, except for its peak memory, which it inherits across exec. */
#pragma once

#include "collectors/process_files.h"

typedef struct {
    bool has_children;
    int64_t started_ns;
    int64_t inherited_rss_bytes;
    int64_t reaped_cpu_ns; /* of its children, as rusage last counted them */
    Usage threads;         /* of those that have exited */
} Account;

Account account_new(void);
void account_exec(Account *account, const struct rusage *rusage);
void account_thread_exit(Account *account, pid_t pid, pid_t tid, const struct rusage *rusage);
/* Once the process is dead. Freeing its memory can be most of a short process's CPU time. */
Usage account_close(const Account *account, const struct rusage *rusage);

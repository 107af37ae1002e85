/* Measures what a process or a thread has used, without its children. */
#pragma once

#include <sys/resource.h>

#include "collectors/proc/files.h"

/* All of a thread's metrics but its CPU time, given its directory. */
Usage thread_read_usage(const char *thread);
/* The part of those that is cheap to read, given its stat file too. */
Usage thread_read_counters(const char *thread, const ProcStat *stat);
/* Fills in the rest: its process's memory, and its context switches. */
void thread_read_status(const char *thread, Usage *usage);

/* Of all threads, living and dead. UNKNOWN once the process has been reaped. */
int64_t process_cpu_ns(pid_t pid);
/* The use so far of a live process. Apart from CPU time, it misses threads that have ended. */
Usage process_read_usage(pid_t pid);

/* For a newer reading of the same counters. Each keeps the higher figure: a counter only grows, so
 * a lower reading means that a thread or a process has ended. */
void usage_raise(Usage *usage, const Usage *reading);

/* wait4's figures include every child that the process waited for. */
Usage usage_from_rusage(const struct rusage *rusage);

/* Whether the kernel measures time blocked on I/O. */
bool io_wait_is_measured(void);

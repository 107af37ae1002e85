/* Measures the growth of a process's counters thread by thread, since a sum over its live threads
 * falls whenever one of them ends. */
#pragma once

#include "collectors/proc/files.h"

/* Starts as zeros. */
typedef struct {
    GHashTable *by_id;
    int running_count; /* at the last reading, like the next */
    int blocked_count;
} Threads;

/* What has been used since the last reading, without the CPU time. The first gives all so far. */
Usage threads_read(Threads *threads, pid_t pid);

typedef struct {
    int64_t cpu_ns;
    int64_t start_ns; /* of the first, by the monotonic clock; or INT64_MAX */
} YoungThreads;

/* Those that started at `monotonic_ns` or later. */
YoungThreads threads_find_young(pid_t pid, int64_t monotonic_ns);
void threads_clear(Threads *threads);

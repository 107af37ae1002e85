/* One hardware counter on a process and all that it starts, through perf_event_open(2). */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct Counter Counter;

/* `event` is a PERF_COUNT_HW_*. It counts in user space, from the process's next exec on. Null,
 * with errno set, where the host has no such counter or refuses it. */
Counter *counter_open(pid_t pid, uint64_t event);
void counter_close(Counter *counter);

/* What a thread that has ended did on one core. */
typedef struct {
    pid_t pid; /* of its process */
    int64_t monotonic_ns;
    int64_t count;
} ThreadCount;

/* False once there is none left. A host with many cores gives none. Nor do Linux 6.1 and 6.12,
 * which forget a task before they would report it. The first process's own thread is never among
 * them, and nor are those for which the kernel had no room. */
bool counter_take_ended(Counter *counter, ThreadCount *thread);
/* Of all threads, live and ended. UNKNOWN if the counter was not always running. */
int64_t counter_total(const Counter *counter);

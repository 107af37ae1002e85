/* Threads share data through pthreads, never GMutex, GCond or GOnce: ThreadSanitizer cannot see
 * those, and `make test-threads` would report each access under them as a race. */
#pragma once

#include <pthread.h>

#include "base/clock.h"

static inline pthread_mutex_t *scope_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void scope_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

#define LOCK_FOR_SCOPE(mutex) \
    __attribute__((cleanup(scope_unlock), unused)) pthread_mutex_t *scope_mutex = scope_lock(mutex)

/* False once clock_now_ns has reached the deadline. */
static inline bool cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                   int64_t deadline_ns)
{
    struct timespec deadline = {deadline_ns / NS_PER_S, deadline_ns % NS_PER_S};
    return pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

/* A thread that sleeps between rounds of work, until it is told to stop. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdint.h>

/* Starts as zeros, which is also how glibc initialises a mutex and a condition. */
typedef struct {
    GThread *thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool woken;
    bool stopping;
} Worker;

/* These two are for the worker's own thread, and return early once it is to stop. */
/* False if it is to stop. */
bool worker_sleep(Worker *worker, int64_t duration_ns);
void worker_await_wake(Worker *worker);

void worker_wake(Worker *worker);
/* Waits for the thread to end, if it has one. */
void worker_stop(Worker *worker);

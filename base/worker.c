#include "base/worker.h"

#include "base/locks.h"

bool worker_sleep(Worker *worker, int64_t duration_ns)
{
    int64_t deadline_ns = clock_now_ns() + duration_ns;
    LOCK_FOR_SCOPE(&worker->lock);
    while (!worker->stopping && cond_wait_until(&worker->changed, &worker->lock, deadline_ns))
        continue;
    return !worker->stopping;
}

void worker_await_wake(Worker *worker)
{
    LOCK_FOR_SCOPE(&worker->lock);
    while (!worker->stopping && !worker->woken)
        pthread_cond_wait(&worker->changed, &worker->lock);
    worker->woken = false;
}

static void set_flag(Worker *worker, bool *flag)
{
    LOCK_FOR_SCOPE(&worker->lock);
    *flag = true;
    pthread_cond_signal(&worker->changed);
}

void worker_wake(Worker *worker)
{
    set_flag(worker, &worker->woken);
}

void worker_stop(Worker *worker)
{
    set_flag(worker, &worker->stopping);
    g_clear_pointer(&worker->thread, g_thread_join);
}

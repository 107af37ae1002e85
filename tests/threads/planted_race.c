/* Two threads count without a lock, to show that the tests in this folder can fail. */
#include <sched.h>
#include <stdatomic.h>

#include "base/side_task.h"

static atomic_int arrived;

static void count(void *total, size_t first, size_t)
{
    /* Each waits its turn, in a way that orders nothing for the sanitizer. */
    while (atomic_load_explicit(&arrived, memory_order_relaxed) != (int)first)
        sched_yield();
    ++*(int *)total;
    atomic_fetch_add_explicit(&arrived, 1, memory_order_relaxed);
}

int main(void)
{
    int total = 0;
    run_in_halves(count, &total, 2);
    return total != 2;
}

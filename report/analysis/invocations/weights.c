/* Shares the wall time among the invocations. */
#include "report/analysis/invocations/parts.h"

#include "base/heap.h"

/* One sweep through the build. */
typedef struct {
    Invocation *items;
    Heap workers; /* the live ones, by their end */
    Heap waiters; /* the others, the deepest and then the youngest first; some may have ended */
    int64_t now_ns;
    /* What a worker would have by now if it had worked from the start. A worker's weight is how
     * much this grew during its life. */
    int64_t credit_ns;
} WeightSweep;

static void advance(WeightSweep *sweep, int64_t until_ns)
{
    for (;;) {
        int64_t worker_count = (int64_t)sweep->workers.count;
        Heap *heap = worker_count > 0 ? &sweep->workers : &sweep->waiters;
        /* Time in which nothing at all was alive goes to the command. */
        Invocation *first = &sweep->items[heap->count > 0 ? heap->entries[0].index : 0];
        int64_t end_ns = heap->count > 0 ? first->replaced_ns : INT64_MAX;
        int64_t elapsed_ns = CLAMP(end_ns, sweep->now_ns, until_ns) - sweep->now_ns;
        int64_t share_ns = worker_count > 0 ? elapsed_ns / worker_count : 0;
        sweep->now_ns += elapsed_ns;
        sweep->credit_ns += share_ns;
        first->weighted_ns += elapsed_ns - share_ns * worker_count;
        if (end_ns > until_ns)
            return;
        heap_pop(heap);
        first->weighted_ns += worker_count > 0 ? sweep->credit_ns : 0;
    }
}

void invocations_weigh(Invocations *invocations)
{
    g_autofree int32_t *depths = g_new(int32_t, invocations->count);
    WeightSweep sweep = {.items = invocations->items};
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        Invocation *invocation = &invocations->items[i];
        advance(&sweep, invocation->start_ns);
        /* One in the background yields to every driver. */
        int32_t depth = invocation->parent != NONE ? depths[invocation->parent] + 1 : 1;
        depths[i] = invocation->is_background ? 0 : depth;
        if (!is_worker(invocation)) {
            heap_push(&sweep.waiters, -depths[i], i);
        } else {
            heap_push(&sweep.workers, (double)invocation->replaced_ns, i);
            invocation->weighted_ns -= sweep.credit_ns;
        }
    }
    advance(&sweep, invocations->recording->run.wall_ns);
    heap_clear(&sweep.workers);
    heap_clear(&sweep.waiters);
}

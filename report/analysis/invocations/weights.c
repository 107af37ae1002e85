/* Shares the wall time among the invocations. */
#include "report/analysis/invocations/parts.h"

#include "base/heap.h"

/* One sweep through the build. */
typedef struct {
    const Invocations *invocations;
    Heap workers; /* the active spans of the live ones, by their end */
    Heap waiters; /* the others, the deepest and then the youngest first; some may have ended */
    int64_t now_ns;
    /* What a worker would have by now if it had worked from the start. A worker's weight is how
     * much this grew during its life. */
    int64_t credit_ns;
} WeightSweep;

/* It ends early where its process becomes another invocation's. */
static ActiveSpan span_at(const Invocations *invocations, size_t rank)
{
    ActiveSpan span = invocations_active_span(invocations, rank);
    span.end_ns = MIN(span.end_ns, invocations->items[span.invocation].replaced_ns);
    return span;
}

static void advance(WeightSweep *sweep, int64_t until_ns)
{
    for (;;) {
        int64_t worker_count = (int64_t)sweep->workers.count;
        Heap *heap = worker_count > 0 ? &sweep->workers : &sweep->waiters;
        /* Time in which nothing at all was alive goes to the command. */
        ActiveSpan span = heap->count > 0 ? span_at(sweep->invocations, heap->entries[0].index)
                                          : (ActiveSpan){.end_ns = INT64_MAX};
        Invocation *first = &sweep->invocations->items[span.invocation];
        int64_t elapsed_ns = CLAMP(span.end_ns, sweep->now_ns, until_ns) - sweep->now_ns;
        int64_t share_ns = worker_count > 0 ? elapsed_ns / worker_count : 0;
        sweep->now_ns += elapsed_ns;
        sweep->credit_ns += share_ns;
        first->weighted_ns += elapsed_ns - share_ns * worker_count;
        if (span.end_ns > until_ns)
            return;
        heap_pop(heap);
        first->weighted_ns += worker_count > 0 ? sweep->credit_ns : 0;
    }
}

void invocations_weigh(Invocations *invocations)
{
    g_autofree int32_t *depths = g_new(int32_t, invocations->count);
    WeightSweep sweep = {.invocations = invocations};
    for (int32_t rank = 0; rank < (int32_t)invocations_active_span_count(invocations); rank++) {
        ActiveSpan span = span_at(invocations, rank);
        Invocation *invocation = &invocations->items[span.invocation];
        advance(&sweep, span.start_ns);
        /* One in the background yields to every driver. */
        int32_t depth = invocation->parent != NONE ? depths[invocation->parent] + 1 : 1;
        depths[span.invocation] = invocation->is_background ? 0 : depth;
        if (!is_worker(invocation)) {
            heap_push(&sweep.waiters, -depths[span.invocation], rank);
        } else {
            heap_push(&sweep.workers, (double)span.end_ns, rank);
            invocation->weighted_ns -= sweep.credit_ns;
        }
    }
    advance(&sweep, invocations->recording->run.wall_ns);
    heap_clear(&sweep.workers);
    heap_clear(&sweep.waiters);
}

#include "report/format/lanes.h"

#include "base/heap.h"

/* `busy` holds lanes by when they fall free, and `idle` by their number. */
static int32_t take_lane(Heap *busy, Heap *idle, const Invocation *invocation)
{
    while (heap_has_due(busy, (double)invocation->start_ns)) {
        int32_t freed = heap_pop(busy);
        heap_push(idle, freed, freed);
    }
    int32_t lane = idle->count > 0 ? heap_pop(idle) : (int32_t)busy->count;
    heap_push(busy, (double)invocation->end_ns, lane);
    return lane;
}

int32_t *lanes_assign(const Profile *profile)
{
    int32_t *lanes = g_new(int32_t, profile->invocations->count);
    g_auto(Heap) busy = {}, idle = {}, busy_drivers = {}, idle_drivers = {};
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        lanes[i] = invocation->kind == KIND_DRIVER
                       ? take_lane(&busy_drivers, &idle_drivers, invocation)
                       : take_lane(&busy, &idle, invocation);
    }
    return lanes;
}

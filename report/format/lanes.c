#include "report/format/lanes.h"

/* A binary tree in an array. The leaves, from `capacity` on, hold when each lane falls free, and
 * every other node the earliest below it. So 100,000 lanes cost 17 steps, not 100,000. */
typedef struct {
    int64_t *free_ns;
    size_t capacity;
} Lanes;

static void settle(Lanes *lanes, size_t node)
{
    lanes->free_ns[node] = MIN(lanes->free_ns[2 * node], lanes->free_ns[2 * node + 1]);
}

static void grow(Lanes *lanes)
{
    Lanes grown = {.capacity = MAX(2 * lanes->capacity, 1)};
    grown.free_ns = g_new0(int64_t, 2 * grown.capacity);
    for (size_t lane = 0; lane < lanes->capacity; lane++)
        grown.free_ns[grown.capacity + lane] = lanes->free_ns[lanes->capacity + lane];
    for (size_t node = grown.capacity - 1; node > 0; node--)
        settle(&grown, node);
    g_free(lanes->free_ns);
    *lanes = grown;
}

static int32_t take(Lanes *lanes, int64_t start_ns, int64_t end_ns)
{
    if (lanes->capacity == 0 || lanes->free_ns[1] > start_ns)
        grow(lanes);
    size_t leaf = 1;
    while (leaf < lanes->capacity)
        leaf = 2 * leaf + (lanes->free_ns[2 * leaf] > start_ns);
    lanes->free_ns[leaf] = end_ns;
    for (size_t node = leaf / 2; node > 0; node /= 2)
        settle(lanes, node);
    return (int32_t)(leaf - lanes->capacity);
}

int32_t *lanes_assign(const Profile *profile)
{
    int32_t *lane_of = g_new(int32_t, profile->invocations->count);
    Lanes drivers = {}, workers = {};
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        lane_of[i] = take(invocation->kind == KIND_DRIVER ? &drivers : &workers,
                          invocation->start_ns, invocation->end_ns);
    }
    g_free(drivers.free_ns);
    g_free(workers.free_ns);
    return lane_of;
}

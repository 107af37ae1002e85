#include "report/format/tracks.h"

#include <math.h>

#include "base/clock.h"
#include "base/heap.h"

const Series TIMELINE_SERIES[] = {
    {"cores", offsetof(Slice, cpu_ns), 1},
    {"memory_bytes", offsetof(Slice, memory_bytes), 0},
    {"read_bytes_per_s", offsetof(Slice, read_bytes), NS_PER_S},
    {"write_bytes_per_s", offsetof(Slice, write_bytes), NS_PER_S},
    {"major_faults_per_s", offsetof(Slice, major_faults), NS_PER_S},
    {"refaults_per_s", offsetof(Slice, refaults), NS_PER_S},
    {},
};

double series_value(const Series *series, const Slice *slice)
{
    int64_t figure = *(const int64_t *)((const char *)slice + series->offset);
    int64_t length_ns = slice->end_ns - slice->start_ns;
    if (figure < 0 || length_ns <= 0)
        return NAN;
    double value = (double)figure * (series->per_ns > 0 ? series->per_ns / (double)length_ns : 1);
    return value >= 100 ? round(value) : round(value * 1000) / 1000;
}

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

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

static int64_t figure_of(const Series *series, const Slice *slice)
{
    return *(const int64_t *)((const char *)slice + series->offset);
}

/* A level is sampled as a slice ends, when the work in it may be over. So the slice gets the higher
 * of its two ends. With nothing at either, its work came and went unsampled. */
static double level_in(const Series *series, const Timeline *timeline, const Slice *slice)
{
    int64_t level = figure_of(series, slice);
    if (slice > timeline->slices && level != UNKNOWN)
        level = MAX(level, figure_of(series, slice - 1));
    return level > 0 ? (double)level : NAN;
}

/* CPU time is charged in ticks, so a slice can get some of its neighbours'. A daemon has limits of
 * its own. */
static double most_cores(const Recording *recording)
{
    double most = recording->daemon_count > 0 ? (double)recording->host.online_cpus : 0;
    for (size_t i = 0; i < recording_step_count(recording); i++)
        most = fmax(most, host_cpus(&recording_step(recording, i).recording->host));
    return most;
}

double series_value(const Series *series, const Profile *profile, const Slice *slice)
{
    if (series->per_ns == 0)
        return level_in(series, &profile->verdicts->timeline, slice);
    if (figure_of(series, slice) < 0 || slice_ns(slice) <= 0)
        return NAN;
    double value = (double)figure_of(series, slice) * series->per_ns / slice_ns(slice);
    if (series->offset == offsetof(Slice, cpu_ns))
        value = fmin(value, most_cores(profile->recording));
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

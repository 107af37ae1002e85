#include "tests/unit/conditions.h"

#include <math.h>

#include "base/clock.h"

constexpr int64_t TICK_NS = 250 * NS_PER_MS;
enum { PAGE_BYTES = 4096 };

static void advance(Sample *sample, int64_t ns, const Conditions *c)
{
    double bytes = seconds_from_ns(ns) * MIB;
    sample->time_ns += ns;
    sample->process_cpu_ns = sample->cpu_ns += llround(c->used * ns);
    sample->cpu_wait_ns += llround(c->queued * ns);
    sample->cores_busy_ns += llround((c->used + c->others) * ns);
    sample->cores_steal_ns += llround(c->steal * ns);
    sample->cores_iowait_ns += llround(c->iowait * ns);
    sample->throttled_ns += llround(c->throttled * ns);
    sample->throttled_periods += c->throttled > 0;
    sample->io_full_ns = sample->io_some_ns += llround(c->io_pressure * ns);
    sample->memory_some_ns += llround(c->memory_pressure * ns);
    sample->read_bytes += llround(c->read_mib * bytes);
    sample->disk_read_bytes += llround((c->read_mib + c->others_read_mib) * bytes);
    sample->refaults += llround(c->refaulted_mib * bytes / PAGE_BYTES);
    sample->reclaimed_pages += llround(c->reclaimed_mib * bytes / PAGE_BYTES);
    sample->blocked_threads = c->blocked_threads;
    sample->memory_bytes = c->memory_bytes;
    sample->headroom_bytes = UNKNOWN;
}

Sample *conditions_until(Recording *recording, double end_s, Conditions conditions)
{
    recording->host.paging_scope = recording->host.pressure_scope = COUNTED_FOR_BUILD;
    recording->host.page_bytes = PAGE_BYTES;
    size_t count = recording->sample_count;
    Sample sample = count > 0 ? recording->samples[count - 1] : (Sample){};
    while (sample.time_ns < sketch_ns(end_s)) {
        advance(&sample, MIN(TICK_NS, sketch_ns(end_s) - sample.time_ns), &conditions);
        recording_append(recording, TABLE_SAMPLE, &sample);
    }
    return &recording->samples[recording->sample_count - 1];
}

void conditions_without_cgroups(Recording *recording)
{
    recording->host.paging_scope = COUNTED_FOR_HOST;
    recording->host.pressure_scope = nullptr;
    for (size_t i = 0; i < recording->sample_count; i++) {
        Sample *sample = &recording->samples[i];
        sample->cpu_ns = sample->cpu_some_ns = sample->memory_some_ns = UNKNOWN;
        sample->io_some_ns = sample->io_full_ns = UNKNOWN;
    }
}

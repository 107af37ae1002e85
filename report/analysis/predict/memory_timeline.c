#include "report/analysis/predict/memory_timeline.h"

#include <math.h>

#include "base/heap.h"

/* A job that grows faster than this has its memory at once. */
constexpr double LEAST_RAMP_S = 1e-6;

typedef struct {
    const JobSpan *spans;
    const Demand *demands;
    double room_bytes;
    Heap growing; /* by the time at which each is full-grown */
    Heap running;
    double now_s;
    double bytes;
    double bytes_per_s;
    HeldMemory held;
} Sweep;

static double ramp_s(const JobSpan *span, const Demand *demand)
{
    return (span->end_s - span->start_s) * demand->ramp_share;
}

static void pass_time(Sweep *sweep, double until_s)
{
    double step_s = until_s - sweep->now_s, added_bytes = step_s * sweep->bytes_per_s;
    sweep->held.shortage_byte_s +=
        step_s * fmax(sweep->bytes + added_bytes / 2 - sweep->room_bytes, 0);
    sweep->now_s = until_s;
    sweep->bytes += added_bytes;
    if (step_s > 0)
        sweep->held.peak_bytes = fmax(sweep->held.peak_bytes, sweep->bytes);
}

static void run_until(Sweep *sweep, double until_s)
{
    while (heap_has_due(&sweep->running, until_s) || heap_has_due(&sweep->growing, until_s)) {
        bool has_grown = heap_has_due(&sweep->growing, sweep->running.entries[0].key);
        Heap *next = has_grown ? &sweep->growing : &sweep->running;
        pass_time(sweep, next->entries[0].key);
        const JobSpan *span = &sweep->spans[heap_pop(next)];
        const Demand *demand = &sweep->demands[span->job];
        if (has_grown)
            sweep->bytes_per_s -= demand->growth_bytes / ramp_s(span, demand);
        else
            sweep->bytes -= demand->memory_bytes;
        /* Rounding would otherwise add up over a long build. */
        sweep->bytes_per_s = sweep->growing.count > 0 ? sweep->bytes_per_s : 0;
    }
}

HeldMemory memory_held(const JobSpan *spans, size_t count, const Demand *demands, double room_bytes)
{
    Sweep sweep = {spans, demands, .room_bytes = room_bytes};
    for (int32_t i = 0; i < (int32_t)count; i++) {
        const JobSpan *span = &spans[i];
        const Demand *demand = &demands[span->job];
        run_until(&sweep, span->start_s);
        pass_time(&sweep, span->start_s);
        heap_push(&sweep.running, span->end_s, i);
        sweep.bytes += demand->memory_bytes;
        if (demand->growth_bytes <= 0 || ramp_s(span, demand) < LEAST_RAMP_S)
            continue;
        heap_push(&sweep.growing, fmin(span->start_s + ramp_s(span, demand), span->end_s), i);
        sweep.bytes -= demand->growth_bytes;
        sweep.bytes_per_s += demand->growth_bytes / ramp_s(span, demand);
    }
    run_until(&sweep, INFINITY);
    heap_clear(&sweep.growing);
    heap_clear(&sweep.running);
    return sweep.held;
}

#include "report/analysis/predict/memory_timeline.h"

#include <math.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/order.h"

/* A job that grows faster than this has its memory at once. */
constexpr double LEAST_RAMP_S = 1e-6;

typedef struct {
    const JobSpan *spans;
    const Demand *demands;
    double room_bytes;
    bool is_threaded;
    Heap growing; /* by the time at which each is full-grown */
    Heap running;
    double now_s;
    double bytes;
    double bytes_per_s;
    HeldMemory held;
} Sweep;

/* A job's memory over one span. */
typedef struct {
    double peak_bytes;
    double growth_bytes;
    double ramp_s;
} Ramp;

/* What threads add is garbage, which piles up until the job ends. */
static Ramp ramp_of(const Sweep *sweep, const JobSpan *span)
{
    const Demand *demand = &sweep->demands[span->job];
    double added_bytes = sweep->is_threaded ? demand->threaded_bytes : 0;
    bool is_mostly_added = added_bytes > demand->growth_bytes;
    return (Ramp){demand->memory_bytes + added_bytes, demand->growth_bytes + added_bytes,
                  (span->end_s - span->start_s) * (is_mostly_added ? 1 : demand->ramp_share)};
}

/* The mean of what is above zero, on a line from `first` to `last`. */
static double mean_excess(double first, double last)
{
    double low = fmin(first, last), high = fmax(first, last);
    return low >= 0 ? (low + high) / 2 : high > 0 ? high * high / (2 * (high - low)) : 0;
}

static void pass_time(Sweep *sweep, double until_s)
{
    double step_s = until_s - sweep->now_s, added_bytes = step_s * sweep->bytes_per_s;
    double excess_bytes = sweep->bytes - sweep->room_bytes;
    sweep->held.shortage_byte_s += step_s * mean_excess(excess_bytes, excess_bytes + added_bytes);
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
        Ramp ramp = ramp_of(sweep, &sweep->spans[heap_pop(next)]);
        if (has_grown)
            sweep->bytes_per_s -= ramp.growth_bytes / ramp.ramp_s;
        else
            sweep->bytes -= ramp.peak_bytes;
        /* Rounding would otherwise add up over a long build. */
        sweep->bytes_per_s = sweep->growing.count > 0 ? sweep->bytes_per_s : 0;
    }
}

HeldMemory memory_held(const JobSpan *spans, size_t count, const Demand *demands, double room_bytes,
                       bool is_threaded)
{
    Sweep sweep = {spans, demands, room_bytes, .is_threaded = is_threaded};
    for (int32_t i = 0; i < (int32_t)count; i++) {
        const JobSpan *span = &spans[i];
        Ramp ramp = ramp_of(&sweep, span);
        run_until(&sweep, span->start_s);
        pass_time(&sweep, span->start_s);
        heap_push(&sweep.running, span->end_s, i);
        sweep.bytes += ramp.peak_bytes;
        if (ramp.growth_bytes <= 0 || ramp.ramp_s < LEAST_RAMP_S)
            continue;
        heap_push(&sweep.growing, fmin(span->start_s + ramp.ramp_s, span->end_s), i);
        sweep.bytes -= ramp.growth_bytes;
        sweep.bytes_per_s += ramp.growth_bytes / ramp.ramp_s;
    }
    run_until(&sweep, INFINITY);
    heap_clear(&sweep.growing);
    heap_clear(&sweep.running);
    return sweep.held;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const JobSpan *)a)->start_s, ((const JobSpan *)b)->start_s);
}

double memory_recorded_peak(const Graph *graph, const Demand *demands)
{
    g_autofree JobSpan *spans = g_new(JobSpan, graph->job_count);
    for (int32_t i = 0; i < (int32_t)graph->job_count; i++)
        spans[i] = (JobSpan){i, seconds_from_ns(job_release_ns(&graph->jobs[i])),
                             seconds_from_ns(graph->jobs[i].end_ns)};
    qsort(spans, graph->job_count, sizeof(JobSpan), by_start);
    return memory_held(spans, graph->job_count, demands, INFINITY, false).peak_bytes;
}

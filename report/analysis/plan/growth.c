#include "report/analysis/plan/growth.h"

#include <math.h>

/* Only a sample between these shares of the peak shows the pace of the growth. */
constexpr double LEAST_GROWN_SHARE = 0.1;
constexpr double MOST_GROWN_SHARE = 0.9;

/* A sample, as shares of its process's time and peak. */
typedef struct {
    double lived;
    double grown;
} Point;

/* A process's holds so far. */
typedef struct {
    int64_t held_ns;
    int64_t until_ns;
} Holds;

/* A new array, by sample. Held time is no part of a process's life. */
static Point *place_samples(const Recording *recording)
{
    size_t hold_count = recording->hold_count, next = 0;
    g_autofree Hold *holds = recording_holds_by_start(recording);
    g_autofree Holds *so_far = g_new0(Holds, recording->process_count);
    g_autofree double *held_ns = g_new0(double, recording->process_count);
    for (size_t i = 0; i < hold_count; i++)
        held_ns[holds[i].process] += (double)(holds[i].time_ns - holds[i].start_ns);

    Point *points = g_new(Point, recording->memory_sample_count);
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        const MemorySample *sample = &recording->memory_samples[i];
        for (; next < hold_count && holds[next].start_ns <= sample->time_ns; next++) {
            Holds *own = &so_far[holds[next].process];
            own->held_ns =
                MIN(own->held_ns + holds[next].time_ns - holds[next].start_ns, MAX_FIGURE);
            own->until_ns = holds[next].time_ns;
        }
        const Process *process = &recording->processes[sample->process];
        const Holds *own = &so_far[sample->process];
        int64_t age_ns = MAX(sample->time_ns, own->until_ns) - process->start_ns - own->held_ns;
        double life_ns = (double)(process->end_ns - process->start_ns) - held_ns[sample->process];
        double peak_bytes = (double)usage_own_peak_bytes(&process->usage);
        points[i] = (Point){fmax((double)age_ns, 0) / fmax(life_ns, 1),
                            fmin((double)sample->bytes / fmax(peak_bytes, 1), 1)};
    }
    return points;
}

/* The ramp ends where the latest sample on the way up points to, unless the peak was seen sooner.
 */
static void measure_ramps(Growth *growths, const Recording *recording, const Point *points)
{
    g_autofree bool *has_peaked = g_new0(bool, recording->process_count);
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        int64_t process = recording->memory_samples[i].process;
        if (has_peaked[process] || points[i].grown < LEAST_GROWN_SHARE)
            continue;
        has_peaked[process] = points[i].grown > MOST_GROWN_SHARE;
        double *share = &growths[process].ramp_share;
        *share = fmin(points[i].lived / points[i].grown, has_peaked[process] ? *share : 1);
    }
}

Growth *growths_measure(const Recording *recording)
{
    Growth *growths = g_new0(Growth, recording->process_count);
    g_autofree Point *points = place_samples(recording);
    measure_ramps(growths, recording, points);
    for (size_t i = 0; i < recording->process_count; i++) {
        if (growths[i].ramp_share > 0)
            growths[i].bytes = usage_own_peak_bytes(&recording->processes[i].usage);
    }
    /* The line starts as high as it must to pass above each sample on the way. */
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        int64_t process = recording->memory_samples[i].process;
        Growth *growth = &growths[process];
        if (points[i].lived >= growth->ramp_share || points[i].grown > MOST_GROWN_SHARE)
            continue;
        double share = (1 - points[i].grown) / (1 - points[i].lived / growth->ramp_share);
        double peak_bytes = (double)usage_own_peak_bytes(&recording->processes[process].usage);
        growth->bytes = (int64_t)fmin((double)growth->bytes, share * peak_bytes);
    }
    return growths;
}

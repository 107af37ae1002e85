#include "recording/model/core_speed.h"

#include <math.h>

/* A shared core's speed can double from one probe to the next, so fewer say little. */
constexpr size_t FEWEST_SAMPLES = 8;

/* However many probes there are, GCC's speed differs from theirs by this share, as measured. */
constexpr double MISMATCH = 0.02;

/* The shares of a compiler's time that each piece stands for, as fitted to GCC's. */
constexpr double CACHE_SHARE = 0.35;
constexpr double BRANCH_SHARE = 0.35;
constexpr double FAULT_SHARE = 0.3;
/* Giving the pages back may have to interrupt other cores, which a compiler's faults never do. So
 * that piece counts as at most this much slower than the others. */
constexpr double MOST_FAULT_EXCESS = 2;

double speed_sample_speed(const SpeedSample *sample)
{
    if (MIN(sample->cache_ns, MIN(sample->branch_ns, sample->fault_ns)) <= 0)
        return 0;
#define SLOWNESS(piece) ((double)sample->piece / (double)REFERENCE_PROBE.piece)
    double computing = CACHE_SHARE * SLOWNESS(cache_ns) + BRANCH_SHARE * SLOWNESS(branch_ns);
    double faulting = fmin(SLOWNESS(fault_ns), MOST_FAULT_EXCESS * computing / (1 - FAULT_SHARE));
#undef SLOWNESS
    return 1 / (computing + FAULT_SHARE * faulting);
}

/* Speeds are averaged, and not times: work is speed multiplied by time, and a probe that was
 * interrupted then counts as no worse than a speed of 0. */
double recording_core_speed(const Recording *recording)
{
    double work = 0, cpu_ns = 0;
    size_t usable = 0;
    for (size_t i = 0; i < recording->speed_sample_count; i++) {
        const SpeedSample *sample = &recording->speed_samples[i];
        double speed = speed_sample_speed(sample);
        if (speed > 0 && sample->cpu_ns > 0) {
            work += (double)sample->cpu_ns * speed;
            cpu_ns += (double)sample->cpu_ns;
            usable++;
        }
    }
    return usable >= FEWEST_SAMPLES ? work / cpu_ns : NAN;
}

double recording_core_speed_error(const Recording *recording)
{
    double mean = recording_core_speed(recording), squares = 0;
    for (size_t i = 0; i < recording->speed_sample_count; i++)
        squares += pow(speed_sample_speed(&recording->speed_samples[i]) / mean - 1, 2);
    return hypot(MISMATCH, sqrt(squares) / (double)recording->speed_sample_count);
}

#include "recording/model/core_speed.h"

#include <math.h>

#include "base/hash.h"

/* A shared core's speed can double from one probe to the next, so fewer say little. */
constexpr size_t FEWEST_SAMPLES = 8;

/* However many probes there are, GCC's speed differs from theirs by this share, as measured. */
constexpr double MISMATCH = 0.02;

/* The shares of a compiler's time that each piece stands for, as fitted to GCC's. */
static const struct {
    double cache, branch, fault;
} SHARES[SCALE_COUNT] = {
    [SCALE_ANY_HOST] = {0.35, 0.35, 0.3},
    [SCALE_SAME_CONDITIONS] = {0.1, 0.15, 0.75},
};
/* Giving the pages back may have to interrupt other cores, which a compiler's faults never do. So
 * that piece counts as at most this much slower than the others. */
constexpr double MOST_FAULT_EXCESS = 2;

uint64_t recording_speed_conditions(const Recording *recording)
{
    uint64_t hash = hash_text(HASH_START, recording->host.cpu_model ?: "");
    return hash_text(hash_text(hash, recording->host.kernel ?: ""), recording->run.method ?: "");
}

double speed_sample_speed(const SpeedSample *sample, SpeedScale scale)
{
    if (MIN(sample->cache_ns, MIN(sample->branch_ns, sample->fault_ns)) <= 0)
        return 0;
#define SLOWNESS(piece) ((double)sample->piece / (double)REFERENCE_PROBE.piece)
    double cache = SLOWNESS(cache_ns), branch = SLOWNESS(branch_ns), fault = SLOWNESS(fault_ns);
#undef SLOWNESS
    fault = fmin(fault, MOST_FAULT_EXCESS * (cache + branch) / 2);
    return 1 / (SHARES[scale].cache * cache + SHARES[scale].branch * branch +
                SHARES[scale].fault * fault);
}

/* Speeds are averaged, and not times: work is speed multiplied by time, and a probe that was
 * interrupted then counts as no worse than a speed of 0. */
double recording_core_speed(const Recording *recording, SpeedScale scale)
{
    double work = 0, cpu_ns = 0;
    size_t usable = 0;
    for (size_t i = 0; i < recording->speed_sample_count; i++) {
        const SpeedSample *sample = &recording->speed_samples[i];
        double speed = speed_sample_speed(sample, scale);
        if (speed > 0 && sample->cpu_ns > 0) {
            work += (double)sample->cpu_ns * speed;
            cpu_ns += (double)sample->cpu_ns;
            usable++;
        }
    }
    return usable >= FEWEST_SAMPLES ? work / cpu_ns : NAN;
}

/* That of the closer scale, which is the larger. */
double recording_core_speed_error(const Recording *recording)
{
    double mean = recording_core_speed(recording, SCALE_SAME_CONDITIONS), squares = 0, cpu_ns = 0;
    for (size_t i = 0; i < recording->speed_sample_count; i++) {
        const SpeedSample *sample = &recording->speed_samples[i];
        double deviation = speed_sample_speed(sample, SCALE_SAME_CONDITIONS) / mean - 1;
        squares += pow(deviation * (double)sample->cpu_ns, 2);
        cpu_ns += (double)sample->cpu_ns;
    }
    return hypot(MISMATCH, sqrt(squares) / cpu_ns);
}

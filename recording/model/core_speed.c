#include "recording/model/core_speed.h"

#include <math.h>

#include "base/hash.h"
#include "base/weighted_median.h"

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
/* A hypervisor takes a guest's free pages back, and touching one then costs three to five times as
 * much. That can be most of a probe for seconds on end, but is little of a compile. So faults that
 * took this much longer than the build's quick ones, beyond what the branches did, are left out. */
constexpr double HOST_FAULT_RATIO = 2;
constexpr double QUICK_SHARE = 0.25;

uint64_t recording_speed_conditions(const Recording *recording)
{
    uint64_t hash = hash_text(HASH_START, recording->host.cpu_model ?: "");
    return hash_text(hash_text(hash, recording->host.kernel ?: ""), recording->run.method ?: "");
}

/* A probe's times over those at a speed of 1. */
typedef struct {
    double cache, branch, fault;
} Slowness;

static Slowness slowness_of(const SpeedSample *sample)
{
    return (Slowness){(double)sample->cache_ns / (double)REFERENCE_PROBE.cache_ns,
                      (double)sample->branch_ns / (double)REFERENCE_PROBE.branch_ns,
                      (double)sample->fault_ns / (double)REFERENCE_PROBE.fault_ns};
}

static bool was_timed(Slowness probe)
{
    return probe.cache > 0 && probe.branch > 0 && probe.fault > 0;
}

/* Only the branches and the faults are filled in. */
static Slowness find_quick_probe(const Recording *recording)
{
    g_autoptr(GArray) branches = weighted_values_new(), faults = weighted_values_new();
    for (size_t i = 0; i < recording->speed_sample_count; i++) {
        Slowness probe = slowness_of(&recording->speed_samples[i]);
        if (was_timed(probe)) {
            weighted_values_add(branches, probe.branch, 1);
            weighted_values_add(faults, probe.fault, 1);
        }
    }
    return (Slowness){.branch = weighted_quantile(branches, QUICK_SHARE),
                      .fault = weighted_quantile(faults, QUICK_SHARE)};
}

static double speed_of(Slowness probe, Slowness quick, SpeedScale scale)
{
    double usual_fault = quick.fault * fmax(probe.branch / quick.branch, 1);
    double fault = probe.fault > HOST_FAULT_RATIO * usual_fault ? usual_fault : probe.fault;
    fault = fmin(fault, MOST_FAULT_EXCESS * (probe.cache + probe.branch) / 2);
    return 1 / (SHARES[scale].cache * probe.cache + SHARES[scale].branch * probe.branch +
                SHARES[scale].fault * fault);
}

double *recording_probe_speeds(const Recording *recording, SpeedScale scale)
{
    Slowness quick = find_quick_probe(recording);
    double *speeds = g_new(double, recording->speed_sample_count);
    for (size_t i = 0; i < recording->speed_sample_count; i++) {
        Slowness probe = slowness_of(&recording->speed_samples[i]);
        speeds[i] = was_timed(probe) ? speed_of(probe, quick, scale) : 0;
    }
    return speeds;
}

/* Speeds are averaged, and not times: work is speed multiplied by time, and a probe that was
 * interrupted then counts as no worse than a speed of 0. */
double recording_core_speed(const Recording *recording, SpeedScale scale)
{
    g_autofree double *speeds = recording_probe_speeds(recording, scale);
    double work = 0, cpu_ns = 0;
    size_t usable = 0;
    for (size_t i = 0; i < recording->speed_sample_count; i++) {
        const SpeedSample *sample = &recording->speed_samples[i];
        if (speeds[i] > 0 && sample->cpu_ns > 0) {
            work += (double)sample->cpu_ns * speeds[i];
            cpu_ns += (double)sample->cpu_ns;
            usable++;
        }
    }
    return usable >= FEWEST_SAMPLES ? work / cpu_ns : NAN;
}

/* That of the closer scale, which is the larger. */
double recording_core_speed_error(const Recording *recording)
{
    g_autofree double *speeds = recording_probe_speeds(recording, SCALE_SAME_CONDITIONS);
    double mean = recording_core_speed(recording, SCALE_SAME_CONDITIONS), squares = 0, cpu_ns = 0;
    for (size_t i = 0; i < recording->speed_sample_count; i++) {
        const SpeedSample *sample = &recording->speed_samples[i];
        double deviation = speeds[i] / mean - 1;
        squares += pow(deviation * (double)sample->cpu_ns, 2);
        cpu_ns += (double)sample->cpu_ns;
    }
    return hypot(MISMATCH, sqrt(squares) / cpu_ns);
}

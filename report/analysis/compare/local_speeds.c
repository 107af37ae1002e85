#include "report/analysis/compare/local_speeds.h"

#include <math.h>

#include "base/order.h"
#include "recording/model/core_speed.h"

/* A short invocation goes by at least this many probes from before it and from after it. */
constexpr size_t NEARBY_SAMPLES = 4;
/* The probes on its own core say more, but each is noisy. The others together count as this many.
 */
constexpr double NEARBY_WEIGHT = 2;

typedef struct {
    double sum;
    double count;
} Mean;

float *local_speeds_find(const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    const SpeedSample *samples = recording->speed_samples;
    size_t count = recording->speed_sample_count;
    g_autofree double *probed = recording_probe_speeds(recording, SCALE_SAME_CONDITIONS);
    g_autofree double *sum_before = g_new0(double, count + 1);
    g_autofree Mean *own = g_new0(Mean, invocations->count);
    for (size_t i = 0; i < count; i++) {
        sum_before[i + 1] = sum_before[i] + probed[i];
        Mean *mean = &own[invocations->of_process[samples[i].process]];
        *mean = (Mean){mean->sum + probed[i], mean->count + 1};
    }
    bool is_known = !isnan(recording_core_speed(recording, SCALE_SAME_CONDITIONS));
    float *speeds = g_new(float, invocations->count);
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        size_t first = COUNT_BELOW(samples, count, time_ns, invocation->start_ns);
        size_t end = COUNT_BELOW(samples, count, time_ns, invocation->end_ns);
        first -= MIN(first, NEARBY_SAMPLES);
        end = MIN(end + NEARBY_SAMPLES, count);
        double nearby = (sum_before[end] - sum_before[first]) / (double)(end - first);
        double speed = (own[i].sum + NEARBY_WEIGHT * nearby) / (own[i].count + NEARBY_WEIGHT);
        speeds[i] = is_known ? (float)speed : NAN;
    }
    return speeds;
}

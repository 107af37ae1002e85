/* How each job's memory grows to its peak, going by the samples. */
#include "report/analysis/predict/demand.h"

#include <math.h>

#include "base/share.h"

/* Fewer samples of the build's memory give no mean to trust. */
constexpr size_t LEAST_MEMORY_SAMPLES = 8;
/* A program takes so many bytes as it starts, and some of the rest soon after. */
constexpr double START_UP_BYTES = 0x1p22;
constexpr double MOST_GROWTH = 0.8;
/* A shorter job is there and gone. */
constexpr double LEAST_GROWING_S = 0.01;
/* Before a job has this share of its growth, its pace says little of the rest. */
constexpr double NEARLY_GROWN = 0.9;

static double growable_bytes(const Job *job, const Demand *demand)
{
    bool grows = job->child_count == 0 && demand->cpu_s > LEAST_GROWING_S;
    return grows ? fmax(demand->memory_bytes - START_UP_BYTES, 0) : 0;
}

/* A compiler grows until it ends, so jobs reach their peaks together only if they are alike. How
 * much it grows shows in how far below their peaks the jobs were on average. */
static void measure_growth(Demand *demands, const Profile *profile, double shared_bytes)
{
    const Graph *graph = profile->graph;
    const Timeline *timeline = &profile->verdicts->timeline;
    double held_byte_ns = 0, peak_byte_ns = 0, ramp_byte_ns = 0;
    size_t known = 0;
    for (const Slice *slice = timeline->slices; slice < timeline->slices + timeline->count;
         slice++) {
        held_byte_ns += fmax((double)slice->memory_bytes - shared_bytes, 0) * slice_ns(slice);
        known += slice->memory_bytes != UNKNOWN;
    }
    for (size_t i = 0; i < graph->job_count; i++) {
        double wall_ns = (double)job_wall_ns(&graph->jobs[i]);
        peak_byte_ns += demands[i].memory_bytes * wall_ns;
        ramp_byte_ns +=
            growable_bytes(&graph->jobs[i], &demands[i]) * wall_ns * demands[i].ramp_share / 2;
    }
    if (known < LEAST_MEMORY_SAMPLES || ramp_byte_ns <= 0)
        return;
    double share = CLAMP((peak_byte_ns - held_byte_ns) / ramp_byte_ns, 0, MOST_GROWTH);
    for (size_t i = 0; i < graph->job_count; i++)
        demands[i].growth_bytes = (float)(growable_bytes(&graph->jobs[i], &demands[i]) * share);
}

/* Where that was not recorded, the sample's share of the code must be taken off. All slots shared
 * the code, unless the rest would then be more than the job ever had. */
static double anonymous_bytes(const MemorySample *sample, const Graph *graph, const Job *job,
                              const Demand *demand)
{
    if (sample->anonymous_bytes != UNKNOWN)
        return (double)sample->anonymous_bytes;
    double copies = job->pool != NONE ? MAX(graph->pools[job->pool].peak_jobs, 1) : 1;
    double bytes = (double)sample->bytes - (double)sample->file_bytes / copies;
    bool is_too_much = bytes > demand->memory_bytes / NEARLY_GROWN;
    return is_too_much ? (double)(sample->bytes - sample->file_bytes) : bytes;
}

/* The mean says little of one job. A sample that found it near its peak shows how soon it gets
 * there. */
static void measure_ramps(Demand *demands, const Profile *profile)
{
    const Recording *recording = profile->recording;
    const Graph *graph = profile->graph;
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        const MemorySample *sample = &recording->memory_samples[i];
        int32_t index = graph->job_of_invocation[profile->invocations->of_process[sample->process]];
        const Job *job = &graph->jobs[index];
        Demand *demand = &demands[index];
        if (growable_bytes(job, demand) <= 0)
            continue;
        double lacked_bytes = demand->memory_bytes - anonymous_bytes(sample, graph, job, demand);
        double grown = 1 - fmax(lacked_bytes, 0) / growable_bytes(job, demand);
        double lived = share_of(sample->time_ns - job_release_ns(job), job_wall_ns(job));
        if (grown >= NEARLY_GROWN)
            demand->ramp_share = (float)CLAMP(lived / grown, LEAST_RAMP_SHARE, demand->ramp_share);
    }
}

void demands_measure_growth(Demand *demands, const Profile *profile, double shared_bytes)
{
    measure_ramps(demands, profile);
    measure_growth(demands, profile, shared_bytes);
}

/* What one more job costs in memory. Much of a compiler's resident set is its own code, which all
 * its copies share, so the peaks of the processes cannot just be added up. */
#include <math.h>

#include "report/analysis/heap.h"
#include "report/analysis/predict/demand.h"

/* For a tool too short-lived for any sample: mostly libc and its own code. */
#define UNSAMPLED_PRIVATE_SHARE 0.4
/* Samples can come from another moment than the peak, so they never explain all of it. */
#define LEAST_PRIVATE_SHARE 0.1
/* A long compile touches this much more of its compiler than the average one. */
#define MOST_CODE_OVER_MEAN 1.25
/* Fewer samples of the build's memory give no mean to trust. */
enum { LEAST_SLICES = 8 };
/* A compiler takes the rest at once, as it reads its headers. */
#define MOST_GROWTH 0.7
/* A shorter job is there and gone. */
#define LEAST_GROWING_S 0.01

typedef struct {
    double file_bytes; /* summed over the sampled runs */
    double sampled_runs;
    double cpu_ns;
} Tool;

static float *sample_file_bytes(const Profile *profile)
{
    const Recording *recording = profile->recording;
    float *bytes = g_new0(float, profile->invocation_count);
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        const MemorySample *sample = &recording->memory_samples[i];
        float *most = &bytes[profile->invocation_of_process[sample->process]];
        *most = fmaxf(*most, (float)sample->file_bytes);
    }
    return bytes;
}

/* Returns the files that the busiest tool keeps mapped. */
static double survey_tools(GHashTable *tools, const Profile *profile, const float *file_bytes)
{
    const Tool *busiest = NULL;
    for (size_t i = 0; i < profile->invocation_count; i++) {
        const Invocation *invocation = &profile->invocations[i];
        if (file_bytes[i] <= 0)
            continue;
        Tool *tool = g_hash_table_lookup(tools, invocation->tool);
        if (tool == NULL)
            g_hash_table_insert(tools, (char *)invocation->tool, tool = g_new0(Tool, 1));
        tool->file_bytes += file_bytes[i];
        tool->sampled_runs++;
        tool->cpu_ns += (double)MAX(invocation->usage.cpu_ns, 0);
        if (busiest == NULL || tool->cpu_ns > busiest->cpu_ns)
            busiest = tool;
    }
    return busiest != NULL ? busiest->file_bytes / busiest->sampled_runs : 0;
}

static float private_bytes(GHashTable *tools, const Invocation *invocation, double file_bytes,
                           double shared_bytes)
{
    double peak_bytes = (double)MAX(invocation->usage.peak_rss_bytes, 0);
    const Tool *tool = g_hash_table_lookup(tools, invocation->tool);
    if (tool == NULL)
        return (float)(peak_bytes * UNSAMPLED_PRIVATE_SHARE);
    /* What it maps beyond the code, as a linker does its inputs, is its own. */
    double code_bytes = fmax(file_bytes, tool->file_bytes / tool->sampled_runs);
    code_bytes = fmin(code_bytes, MOST_CODE_OVER_MEAN * shared_bytes);
    return (float)fmax(peak_bytes - code_bytes, peak_bytes * LEAST_PRIVATE_SHARE);
}

/* The mean over time of what the jobs really held, over the sum of their peaks. 1 where unknown. */
static double mean_fullness(const Demand *demands, const Profile *profile, double shared_bytes)
{
    double held_byte_ns = 0, peak_byte_ns = 0;
    const Timeline *timeline = &profile->timeline;
    for (size_t i = 0; i < timeline->count; i++) {
        const Slice *slice = &timeline->slices[i];
        if (slice->memory_bytes == UNKNOWN)
            return 1;
        held_byte_ns += fmax((double)slice->memory_bytes - shared_bytes, 0) *
                        (double)(slice->end_ns - slice->start_ns);
    }
    for (size_t i = 0; i < profile->jobs->job_count; i++) {
        const Job *job = &profile->jobs->jobs[i];
        peak_byte_ns += demands[i].memory_bytes * (double)(job->end_ns - job->start_ns);
    }
    return timeline->count >= LEAST_SLICES && peak_byte_ns > 0 ? held_byte_ns / peak_byte_ns : 1;
}

/* A compiler grows until it ends, so jobs reach their peaks together only if they are alike. */
static void measure_growth(Demand *demands, const Profile *profile, double shared_bytes)
{
    double share = CLAMP(2 * (1 - mean_fullness(demands, profile, shared_bytes)), 0, MOST_GROWTH);
    for (size_t i = 0; i < profile->jobs->job_count; i++) {
        Demand *demand = &demands[i];
        if (profile->jobs->jobs[i].child_count == 0 &&
            demand->cpu_s > fmax(demand->sleep_s, LEAST_GROWING_S))
            demand->growth_bytes = (float)(demand->memory_bytes * share);
    }
}

double demands_measure_memory(Demand *demands, const Profile *profile)
{
    const JobGraph *graph = profile->jobs;
    g_autofree float *bytes = sample_file_bytes(profile);
    g_autoptr(GHashTable) tools = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    double shared_bytes = survey_tools(tools, profile, bytes);

    g_autofree double *live_bytes = g_new0(double, graph->job_count);
    g_auto(Heap) running = {0};
    for (int32_t i = 0; i < (int32_t)profile->invocation_count; i++) {
        const Invocation *invocation = &profile->invocations[i];
        while (heap_has_due(&running, (double)invocation->start_ns)) {
            int32_t ended = heap_pop(&running);
            live_bytes[graph->job_of_invocation[ended]] -= bytes[ended];
        }
        heap_push(&running, (double)invocation->end_ns, i);
        int32_t job = graph->job_of_invocation[i];
        bytes[i] = private_bytes(tools, invocation, bytes[i], shared_bytes);
        live_bytes[job] += bytes[i];
        demands[job].memory_bytes = fmaxf(demands[job].memory_bytes, (float)live_bytes[job]);
    }
    measure_growth(demands, profile, shared_bytes);
    return shared_bytes;
}

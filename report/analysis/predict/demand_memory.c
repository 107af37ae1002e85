/* What one more job costs in memory. Much of a compiler's resident set is its own code, which all
 * its copies share, so the peaks of the processes cannot just be added up. */
#include "report/analysis/predict/demand.h"

#include <math.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/share.h"

/* For a tool too short-lived for any sample: mostly libc and its own code. */
constexpr double UNSAMPLED_CODE_SHARE = 0.6;
/* By its end, a compile has touched this much more of its compiler than the mean sample shows.
 * What a tool maps beyond that, as a linker does its inputs, is its own. */
constexpr double MOST_CODE_OVER_MEAN = 1.25;
/* A program that computes for less than this reads what it maps about once. Those pages are clean,
 * so the kernel can drop them behind it at little cost. */
constexpr int64_t PASSING_CPU_NS = 500 * NS_PER_MS;
/* Fewer samples of the build's memory give no mean to trust. */
constexpr size_t LEAST_MEMORY_SAMPLES = 8;
/* A compiler takes so many bytes as it starts, and a third of the rest as it reads its headers. */
constexpr double START_UP_BYTES = 0x1p22;
constexpr double MOST_GROWTH = 2.0 / 3;
/* A shorter job is there and gone. */
constexpr double LEAST_GROWING_S = 0.01;
/* Before a job has this share of its growth, its pace says little of the rest. */
constexpr double NEARLY_GROWN = 0.9;
constexpr double LEAST_RAMP_SHARE = 0.01;

/* What an invocation had resident. */
typedef struct {
    float peak_bytes;
    float file_bytes;      /* the most of mapped files; 0 where none were seen */
    float anonymous_bytes; /* at least this much of its peak was no file's */
    bool is_split;         /* its largest process was seen to end, so that is all of it */
} Resident;

/* Of the runs of one tool whose mapped files were seen. */
typedef struct {
    double runs;
    double file_bytes;
    double most_file_bytes;
    double cpu_ns;
    double presence; /* the share of the build for which its files are wanted; may exceed 1 */
} ToolRuns;

typedef struct {
    GHashTable *runs; /* by the tool's name */
    const ToolRuns *busiest;
} Tools;

/* A new array, by invocation. */
static Resident *measure_residents(const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    Resident *all = g_new0(Resident, invocations->count);
    for (size_t i = 0; i < invocations->count; i++)
        all[i].peak_bytes = (float)MAX(invocations->items[i].usage.peak_rss_bytes, 0);
    for (size_t i = 0; i < recording->process_count; i++) {
        const Usage *usage = &recording->processes[i].usage;
        Resident *own = &all[invocations->of_process[i]];
        float peak_bytes = (float)usage->peak_rss_bytes;
        if (usage->file_rss_bytes == UNKNOWN)
            continue;
        own->file_bytes = fmaxf(own->file_bytes, fminf((float)usage->file_rss_bytes, peak_bytes));
        own->anonymous_bytes =
            fmaxf(own->anonymous_bytes, peak_bytes - (float)usage->file_rss_bytes);
        own->is_split |= peak_bytes == own->peak_bytes;
    }
    /* Samples are all there is of a process that outlived the recording. */
    for (size_t i = 0; i < recording->memory_sample_count; i++) {
        const MemorySample *sample = &recording->memory_samples[i];
        Resident *own = &all[invocation_at(invocations, sample->process, sample->time_ns)];
        own->file_bytes = fmaxf(own->file_bytes, (float)sample->file_bytes);
        own->anonymous_bytes =
            fmaxf(own->anonymous_bytes, (float)(sample->bytes - sample->file_bytes));
    }
    return all;
}

static bool is_passing(const Invocation *invocation, const Resident *resident)
{
    return resident->is_split && invocation->usage.cpu_ns < PASSING_CPU_NS;
}

static Tools survey_tools(const Profile *profile, const Resident *residents)
{
    Tools tools = {g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free), nullptr};
    for (size_t i = 0; i < profile->invocations->count; i++) {
        if (residents[i].file_bytes <= 0)
            continue;
        const Invocation *invocation = &profile->invocations->items[i];
        ToolRuns *tool = g_hash_table_lookup(tools.runs, invocation->tool);
        if (tool == nullptr)
            g_hash_table_insert(tools.runs, (char *)invocation->tool, tool = g_new0(ToolRuns, 1));
        tool->runs++;
        tool->file_bytes += residents[i].file_bytes;
        tool->most_file_bytes = fmax(tool->most_file_bytes, residents[i].file_bytes);
        tool->cpu_ns += (double)MAX(invocation->usage.cpu_ns, 0);
        tool->presence += is_passing(invocation, &residents[i])
                              ? share_of(invocation->usage.cpu_ns, profile->stages->total.cpu_ns)
                              : share_of(invocation->end_ns - invocation->start_ns,
                                         profile->recording->run.wall_ns);
        if (tools.busiest == nullptr || tool->cpu_ns > tools.busiest->cpu_ns)
            tools.busiest = tool;
    }
    return tools;
}

static double code_bytes(const ToolRuns *tool)
{
    return fmin(tool->most_file_bytes, MOST_CODE_OVER_MEAN * tool->file_bytes / tool->runs);
}

/* The code of the busiest tool, and of the others for as much of the time as they ran. */
static double resident_code_bytes(Tools tools)
{
    double bytes = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tools.runs);
    for (void *tool; g_hash_table_iter_next(&each, nullptr, &tool);)
        bytes +=
            code_bytes(tool) * (tool == tools.busiest ? 1 : fmin(((ToolRuns *)tool)->presence, 1));
    return bytes;
}

static bool maps_in_passing(Tools tools, const Invocation *invocation, const Resident *resident)
{
    return is_passing(invocation, resident) &&
           g_hash_table_lookup(tools.runs, invocation->tool) != tools.busiest;
}

static float private_bytes(Tools tools, const Invocation *invocation, const Resident *resident)
{
    if (maps_in_passing(tools, invocation, resident))
        return resident->anonymous_bytes;
    const ToolRuns *tool = g_hash_table_lookup(tools.runs, invocation->tool);
    double shared_bytes =
        tool != nullptr ? code_bytes(tool) : UNSAMPLED_CODE_SHARE * resident->peak_bytes;
    /* The build keeps room for its busiest tool's code. A tool with more needs it only as it runs.
     */
    if (tools.busiest != nullptr)
        shared_bytes = fmin(shared_bytes, code_bytes(tools.busiest));
    return (float)fmax(resident->peak_bytes - shared_bytes, resident->anonymous_bytes);
}

/* As the build's peak is found from its samples and its invocations, but without passing files. */
static double recorded_bytes(const Profile *profile, Tools tools, const Resident *residents)
{
    const Recording *recording = profile->recording;
    const Invocations *invocations = profile->invocations;
    const MemorySample *row = recording->memory_samples;
    int64_t sampled_bytes = UNKNOWN;
    for (size_t i = 0, next = 0; i < recording->sample_count; i++) {
        const Sample *sample = &recording->samples[i];
        int64_t passing_bytes = 0;
        for (; next < recording->memory_sample_count && row[next].time_ns <= sample->time_ns;
             next++) {
            int32_t own = invocation_at(invocations, row[next].process, row[next].time_ns);
            if (maps_in_passing(tools, &invocations->items[own], &residents[own]))
                passing_bytes = MAX(passing_bytes, row[next].file_bytes);
        }
        sampled_bytes = MAX(sampled_bytes, sample->memory_bytes - passing_bytes);
    }
    if (sampled_bytes == UNKNOWN)
        return (double)profile->stages->peak_memory_bytes;
    double bytes = (double)sampled_bytes;
    for (size_t i = 0; i < invocations->count; i++) {
        bool passing = maps_in_passing(tools, &invocations->items[i], &residents[i]);
        bytes = fmax(bytes, passing ? residents[i].anonymous_bytes : residents[i].peak_bytes);
    }
    return bytes;
}

/* A job's peak is that of its invocations that ran together. */
static void measure_peaks(Demand *demands, const Profile *profile, Tools tools,
                          const Resident *residents)
{
    const Graph *graph = profile->graph;
    g_autofree float *bytes = g_new(float, profile->invocations->count);
    g_autofree double *live_bytes = g_new0(double, graph->job_count);
    g_auto(Heap) running = {};
    for (int32_t i = 0; i < (int32_t)profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        while (heap_has_due(&running, (double)invocation->start_ns)) {
            int32_t ended = heap_pop(&running);
            live_bytes[graph->job_of_invocation[ended]] -= bytes[ended];
        }
        heap_push(&running, (double)invocation->replaced_ns, i);
        int32_t job = graph->job_of_invocation[i];
        bytes[i] = private_bytes(tools, invocation, &residents[i]);
        live_bytes[job] += bytes[i];
        if ((float)live_bytes[job] <= demands[job].memory_bytes)
            continue;
        /* A lighter command may follow the heavy one, which is full-grown before that starts. */
        const Job *whole = &graph->jobs[job];
        double lived = share_of(invocation->replaced_ns - whole->start_ns, job_wall_ns(whole));
        demands[job].ramp_share = (float)CLAMP(lived, LEAST_RAMP_SHARE, 1);
        demands[job].memory_bytes = (float)live_bytes[job];
    }
}

/* A compiler grows until it ends, so jobs reach their peaks together only if they are alike. How
 * much it grows shows in how far below their peaks the jobs were on average. */
static void measure_growth(Demand *demands, const Profile *profile, double shared_bytes)
{
    const Graph *graph = profile->graph;
    const Timeline *timeline = &profile->verdicts->timeline;
    double held_byte_ns = 0, peak_byte_ns = 0;
    size_t known = 0;
    for (const Slice *slice = timeline->slices; slice < timeline->slices + timeline->count;
         slice++) {
        held_byte_ns += fmax((double)slice->memory_bytes - shared_bytes, 0) * slice_ns(slice);
        known += slice->memory_bytes != UNKNOWN;
    }
    for (size_t i = 0; i < graph->job_count; i++)
        peak_byte_ns += demands[i].memory_bytes * (double)job_wall_ns(&graph->jobs[i]);
    if (known < LEAST_MEMORY_SAMPLES || peak_byte_ns <= 0)
        return;
    double share = CLAMP(2 * (1 - held_byte_ns / peak_byte_ns), 0, MOST_GROWTH);
    for (size_t i = 0; i < graph->job_count; i++) {
        Demand *demand = &demands[i];
        if (graph->jobs[i].child_count == 0 &&
            demand->cpu_s > fmax(demand->sleep_s, LEAST_GROWING_S))
            demand->growth_bytes = (float)(fmax(demand->memory_bytes - START_UP_BYTES, 0) * share);
    }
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
        if (demand->growth_bytes <= 0)
            continue;
        double lacked_bytes = demand->memory_bytes - (double)(sample->bytes - sample->file_bytes);
        double grown = 1 - fmax(lacked_bytes, 0) / demand->growth_bytes;
        double lived = share_of(sample->time_ns - job->start_ns, job_wall_ns(job));
        if (grown >= NEARLY_GROWN)
            demand->ramp_share = (float)CLAMP(lived / grown, LEAST_RAMP_SHARE, demand->ramp_share);
    }
}

BuildMemory demands_measure_memory(Demand *demands, const Profile *profile)
{
    g_autofree Resident *residents = measure_residents(profile->invocations);
    Tools tools = survey_tools(profile, residents);
    BuildMemory memory = {resident_code_bytes(tools), recorded_bytes(profile, tools, residents)};
    measure_peaks(demands, profile, tools, residents);
    g_hash_table_unref(tools.runs);
    measure_growth(demands, profile, memory.shared_bytes);
    measure_ramps(demands, profile);
    return memory;
}

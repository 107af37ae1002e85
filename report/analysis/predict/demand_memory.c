/* What one more job costs in memory. Much of a compiler's resident set is its own code, which all
 * its copies share, so the peaks of the processes cannot just be added up. */
#include "report/analysis/predict/demand.h"

#include <math.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/share.h"
#include "toolchains/compiler_memory.h"

/* For a tool too short-lived for any sample: mostly libc and its own code. */
constexpr double UNSAMPLED_CODE_SHARE = 0.6;
/* By its end, a compile has touched this much more of its compiler than the mean sample shows.
 * What a tool maps beyond that, as a linker does its inputs, is its own. */
constexpr double MOST_CODE_OVER_MEAN = 1.25;
/* A program that computes for less than this reads what it maps about once. Those pages are clean,
 * so the kernel can drop them behind it at little cost. */
constexpr int64_t PASSING_CPU_NS = 500 * NS_PER_MS;
/* So does a linker that computes for less than this for each MiB that it maps, which are then its
 * inputs. One that compiles takes far longer over its own code. */
constexpr double LINKING_NS_PER_MIB = 20 * NS_PER_MS;
/* Linux maps a file's pages in runs, so a compiler has more code resident than it runs. With room
 * for this share, cc1 and cc1plus hardly slow down. With room for 0.55 they thrash. */
constexpr double HOT_CODE_SHARE = 0.7;
/* Runs of one tool whose peaks are within about this factor map much the same files. */
constexpr double SIZE_CLASS_FACTOR = 1.1;
/* Shells and compilers' drivers have less of their own, and each job's overhead stands for them. */
constexpr int64_t SMALL_PROGRAM_BYTES = 2 << 20;

typedef struct ToolRuns ToolRuns;

/* What an invocation had resident. */
typedef struct {
    const ToolRuns *tool; /* null where the mapped files of none of its like were seen */
    float peak_bytes;
    float file_bytes;      /* the most of mapped files; 0 where none were seen */
    float kept_bytes;      /* those that its largest process had at its end */
    float anonymous_bytes; /* the part of its peak that was no file's */
    bool is_split;         /* its largest process was seen to end, so that is all of it */
} Resident;

/* Of the runs of one tool, for one kind of work, whose mapped files were seen. */
struct ToolRuns {
    Kind kind;
    CompilerMemory use;
    bool is_split; /* else only samples show its files, part of the way through */
    double weight;
    double file_bytes; /* their weighted sum */
    double most_file_bytes;
    double cpu_ns;   /* of the runs whose files are code */
    double presence; /* the share of the build for which its files are wanted; may exceed 1 */
};

typedef struct {
    GHashTable *runs; /* by tool_key */
    const ToolRuns *busiest;
} Tools;

/* A plain fork shares its parent's pages, so only a program of its own adds to them. */
static float program_anonymous_bytes(const Process *process)
{
    const Usage *usage = &process->usage;
    if (process->exec_count == 0 || usage->file_rss_bytes == UNKNOWN)
        return 0;
    int64_t bytes = usage->peak_rss_bytes - usage->file_rss_bytes;
    return bytes > SMALL_PROGRAM_BYTES ? (float)bytes : 0;
}

/* One invocation may run several programs at once, as a compiler that waits for its linker does. */
static void add_up_programs(Resident *all, const Invocations *invocations)
{
    const Process *processes = invocations->recording->processes;
    g_autofree double *live_bytes = g_new0(double, invocations->count);
    g_auto(Heap) running = {};
    for (int32_t i = 0; i < (int32_t)invocations->recording->process_count; i++) {
        while (heap_has_due(&running, (double)processes[i].start_ns)) {
            int32_t ended = heap_pop(&running);
            live_bytes[invocations->of_process[ended]] -=
                program_anonymous_bytes(&processes[ended]);
        }
        if (program_anonymous_bytes(&processes[i]) == 0)
            continue;
        heap_push(&running, (double)processes[i].end_ns, i);
        int32_t own = invocations->of_process[i];
        live_bytes[own] += program_anonymous_bytes(&processes[i]);
        all[own].anonymous_bytes = fmaxf(all[own].anonymous_bytes, (float)live_bytes[own]);
    }
}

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
        if (peak_bytes == own->peak_bytes) {
            own->is_split = true;
            own->kept_bytes = fminf((float)usage->file_rss_bytes, peak_bytes);
        }
    }
    add_up_programs(all, invocations);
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

static bool maps_inputs(const Invocation *invocation, const Resident *resident)
{
    return invocation->kind == KIND_LINK && resident->is_split &&
           (double)invocation->usage.cpu_ns < LINKING_NS_PER_MIB * resident->file_bytes / 0x1p20;
}

static bool is_passing(const Invocation *invocation, const Resident *resident)
{
    return (resident->is_split && invocation->usage.cpu_ns < PASSING_CPU_NS) ||
           maps_inputs(invocation, resident);
}

/* `gcc` runs one program to compile, and another to link. */
static void *tool_key(const Invocation *invocation)
{
    return GSIZE_TO_POINTER(hash_text(HASH_START + invocation->kind, invocation->tool));
}

static Tools survey_tools(const Profile *profile, Resident *residents)
{
    Tools tools = {g_hash_table_new_full(nullptr, nullptr, nullptr, g_free), nullptr};
    for (size_t i = 0; i < profile->invocations->count; i++) {
        if (residents[i].file_bytes <= 0)
            continue;
        const Invocation *invocation = &profile->invocations->items[i];
        ToolRuns *tool = g_hash_table_lookup(tools.runs, tool_key(invocation));
        if (tool == nullptr) {
            g_hash_table_insert(tools.runs, tool_key(invocation), tool = g_new0(ToolRuns, 1));
            tool->use = compiler_memory(invocation->tool);
        }
        residents[i].tool = tool;
        /* A configure script's many probes touch little of their compiler. */
        double weight =
            invocation->kind == KIND_COMPILE ? (double)MAX(invocation->usage.cpu_ns, 1) : 1;
        tool->kind = invocation->kind;
        tool->is_split |= residents[i].is_split;
        tool->weight += weight;
        tool->file_bytes += weight * residents[i].file_bytes;
        tool->most_file_bytes = fmax(tool->most_file_bytes, residents[i].file_bytes);
        /* A driver computes little, but keeps its code mapped while it waits. */
        tool->presence +=
            is_passing(invocation, &residents[i]) && invocation->kind != KIND_DRIVER
                ? share_of(invocation->usage.cpu_ns, profile->stages->total.cpu_ns)
                : share_of(invocation_wall_ns(invocation), profile->recording->run.wall_ns);
        if (maps_inputs(invocation, &residents[i]))
            continue;
        tool->cpu_ns += (double)MAX(invocation->usage.cpu_ns, 0);
        if (tools.busiest == nullptr || tool->cpu_ns > tools.busiest->cpu_ns)
            tools.busiest = tool;
    }
    for (size_t i = 0; i < profile->invocations->count; i++)
        residents[i].tool =
            residents[i].tool
                ?: g_hash_table_lookup(tools.runs, tool_key(&profile->invocations->items[i]));
    return tools;
}

static size_t size_class(const Invocation *invocation, const Resident *resident)
{
    return GPOINTER_TO_SIZE(tool_key(invocation)) +
           (size_t)(log1p(resident->peak_bytes) / log(SIZE_CLASS_FACTOR));
}

static float most_kept_bytes(GHashTable *keepers, size_t class)
{
    const Resident *keeper = g_hash_table_lookup(keepers, GSIZE_TO_POINTER(class));
    return keeper != nullptr ? keeper->kept_bytes : 0;
}

static bool releases_files(const Resident *resident)
{
    return resident->is_split && resident->tool != nullptr &&
           resident->tool->use.released_bytes > 0;
}

/* Files that a run unmapped just before its end pass for its own memory. A run of much the same
 * size that kept them shows that they were not. */
static void discount_released_files(Resident *residents, const Invocations *invocations)
{
    g_autoptr(GHashTable) keepers = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < invocations->count; i++) {
        if (!releases_files(&residents[i]))
            continue;
        size_t class = size_class(&invocations->items[i], &residents[i]);
        if (residents[i].kept_bytes > most_kept_bytes(keepers, class))
            g_hash_table_insert(keepers, GSIZE_TO_POINTER(class), &residents[i]);
    }
    for (size_t i = 0; i < invocations->count; i++) {
        Resident *own = &residents[i];
        if (!releases_files(own))
            continue;
        size_t class = size_class(&invocations->items[i], own);
        /* Two equal runs can fall on either side of a class's edge. */
        float most_bytes = 0;
        for (size_t near = class - 1; near != class + 2; near++)
            most_bytes = fmaxf(most_bytes, most_kept_bytes(keepers, near));
        float released_bytes =
            fminf(most_bytes - own->kept_bytes, (float)own->tool->use.released_bytes);
        own->anonymous_bytes = fmaxf(own->anonymous_bytes - released_bytes, 0);
    }
}

static double code_bytes(const ToolRuns *tool)
{
    return fmin(tool->most_file_bytes, MOST_CODE_OVER_MEAN * tool->file_bytes / tool->weight);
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

/* The kernel can drop the code of a program that mostly sleeps, as a build tool does. */
static double hot_code_bytes(Tools tools)
{
    if (tools.busiest == nullptr)
        return 0;
    double bytes = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tools.runs);
    for (void *value; g_hash_table_iter_next(&each, nullptr, &value);) {
        const ToolRuns *tool = value;
        double busy = tool->kind != KIND_DRIVER ? tool->cpu_ns / fmax(tools.busiest->cpu_ns, 1) : 0;
        double share = tool->kind == KIND_COMPILE && tool->is_split ? HOT_CODE_SHARE : 1;
        double hot_bytes = fmax(code_bytes(tool) * share, tool->use.least_hot_bytes);
        bytes += fmin(hot_bytes, code_bytes(tool)) * (tool == tools.busiest ? 1 : busy);
    }
    return bytes;
}

static bool maps_in_passing(Tools tools, const Invocation *invocation, const Resident *resident)
{
    return is_passing(invocation, resident) && resident->tool != tools.busiest;
}

static float private_bytes(Tools tools, const Invocation *invocation, const Resident *resident)
{
    if (maps_in_passing(tools, invocation, resident) ||
        (invocation->kind == KIND_DRIVER && resident->is_split))
        return resident->anonymous_bytes;
    const ToolRuns *tool = resident->tool;
    double shared_bytes =
        tool != nullptr ? code_bytes(tool) : UNSAMPLED_CODE_SHARE * resident->peak_bytes;
    /* The build keeps room for its busiest tool's code. A tool with more needs it only as it runs.
     */
    if (tools.busiest != nullptr)
        shared_bytes = fmin(shared_bytes, code_bytes(tools.busiest));
    return (float)fmax(resident->peak_bytes - shared_bytes, resident->anonymous_bytes);
}

/* What the processes had mapped at that moment, with that of each tool counted once. */
static double mapped_bytes_at(const Invocations *invocations, int64_t time_ns)
{
    const Recording *recording = invocations->recording;
    g_autofree bool *is_counted = g_new0(bool, recording->process_count);
    g_autoptr(GHashTable) by_tool = g_hash_table_new(nullptr, nullptr);
    double bytes = 0;
    for (size_t i = recording->memory_sample_count; i-- > 0;) {
        const MemorySample *row = &recording->memory_samples[i];
        if (row->time_ns > time_ns || is_counted[row->process] ||
            recording->processes[row->process].end_ns < time_ns)
            continue;
        is_counted[row->process] = true;
        const Invocation *own =
            &invocations->items[invocation_at(invocations, row->process, time_ns)];
        /* A compiler's driver is another program than the one that it waits for. */
        void *tool =
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(tool_key(own)) + (own->process == row->process));
        const MemorySample *largest = g_hash_table_lookup(by_tool, tool);
        int64_t more_bytes = row->file_bytes - (largest != nullptr ? largest->file_bytes : 0);
        if (more_bytes > 0) {
            bytes += (double)more_bytes;
            g_hash_table_insert(by_tool, tool, (void *)row);
        }
    }
    return bytes;
}

/* As the build's peak is found from its samples and its invocations, but without passing files. */
static void measure_recorded(BuildMemory *memory, const Profile *profile, Tools tools,
                             const Resident *residents)
{
    const Recording *recording = profile->recording;
    const Invocations *invocations = profile->invocations;
    const MemorySample *row = recording->memory_samples;
    const Sample *highest = nullptr;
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
        highest = sample->memory_bytes - passing_bytes > sampled_bytes ? sample : highest;
        sampled_bytes = MAX(sampled_bytes, sample->memory_bytes - passing_bytes);
    }
    if (highest == nullptr) {
        memory->recorded_bytes = (double)profile->stages->peak_memory_bytes;
        memory->unmapped_bytes = memory->recorded_bytes - memory->shared_bytes;
        return;
    }
    memory->unmapped_bytes =
        (double)highest->memory_bytes - mapped_bytes_at(invocations, highest->time_ns);
    double bytes = (double)sampled_bytes;
    for (size_t i = 0; i < invocations->count; i++) {
        bool passing = maps_in_passing(tools, &invocations->items[i], &residents[i]);
        bytes = fmax(bytes, passing ? residents[i].anonymous_bytes : residents[i].peak_bytes);
    }
    memory->recorded_bytes = bytes;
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
        double lived =
            share_of(invocation->replaced_ns - job_release_ns(whole), job_wall_ns(whole));
        demands[job].ramp_share = (float)CLAMP(lived, LEAST_RAMP_SHARE, 1);
        demands[job].memory_bytes = (float)live_bytes[job];
        const ToolRuns *tool = residents[i].tool;
        if (tool != nullptr && tool->kind == KIND_COMPILE &&
            profile->recording->host.allowed_cpus == 1)
            demands[job].threaded_bytes = (float)compiler_threaded_bytes(&tool->use, bytes[i]);
    }
}

BuildMemory demands_measure_memory(Demand *demands, const Profile *profile)
{
    g_autofree Resident *residents = measure_residents(profile->invocations);
    Tools tools = survey_tools(profile, residents);
    discount_released_files(residents, profile->invocations);
    BuildMemory memory = {.shared_bytes = resident_code_bytes(tools)};
    memory.hot_bytes = fmin(hot_code_bytes(tools), memory.shared_bytes);
    measure_recorded(&memory, profile, tools, residents);
    measure_peaks(demands, profile, tools, residents);
    g_hash_table_unref(tools.runs);
    return memory;
}

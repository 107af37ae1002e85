#include "report/analysis/predict/memory_model.h"

#include <math.h>

/* A build that paged needed more than it had, even where its resident sets cannot show it. */
constexpr double LEAST_SHORTAGE_SHARE = 0.15;
/* The samples can miss the peak, and few builds have all their jobs half grown at it. */
constexpr double LEAST_MEMORY_SCALE = 0.5;
constexpr double MOST_MEMORY_SCALE = 1.5;
/* Up to this much more than the jobs explain is the code of libraries and lesser tools. */
constexpr double LIBRARY_BYTES = 0x1p26;
/* Page tables and the files being written need room too, and sizes differ between runs. */
constexpr double MARGIN_SHARE = 0.05;
/* A peak is brief, so the kernel can drop this share even of the code that is in constant use. */
constexpr double PEAK_CODE_SHARE = 0.1;
/* Even a job that is held has the kernel's objects, and a few pages. */
constexpr double JOB_OVERHEAD_BYTES = 0x1p18;
/* Two runs of one command peak within this factor of each other. */
constexpr double SAME_SIZE_FACTOR = 1.1;
/* A job that was killed or never started is given room to be this many times the largest that was
 * seen, or to take this share of the memory if that is more. */
constexpr double UNSEEN_JOB_FACTOR = 2.0;
constexpr double UNSEEN_JOB_SHARE = 0.5;

/* The OOM killer takes the largest first, and the others then have room to finish. Those that did
 * show how large the victims would have grown, unless a victim was already larger. This gives
 * that victim's size, or else 0. */
static double outgrowing_bytes(const Demand *demands, const Profile *profile)
{
    const Graph *graph = profile->graph;
    const Invocation *invocations = profile->invocations->items;
    const GArray *victims = profile->verdicts->victims;
    g_autofree bool *has_victim = g_new0(bool, graph->job_count);
    for (size_t i = 0; i < victims->len; i++)
        has_victim[graph->job_of_invocation[contributor_at(victims, i)->invocation - invocations]] =
            true;
    double finished_bytes = 0, cut_short_bytes = 0;
    for (size_t i = 0; i < graph->job_count; i++) {
        const Job *job = &graph->jobs[i];
        bool is_cut_short = has_victim[i] || invocations[job->invocation].wait_status > 0 ||
                            (job->end_ns >= profile->recording->run.wall_ns &&
                             !recording_is_complete(profile->recording));
        double *most_bytes = is_cut_short ? &cut_short_bytes : &finished_bytes;
        if (job->child_count == 0)
            *most_bytes = fmax(*most_bytes, demands[i].memory_bytes);
    }
    return cut_short_bytes > finished_bytes * SAME_SIZE_FACTOR ? cut_short_bytes : 0;
}

MemoryModel memory_measure(Demand *demands, const Profile *profile)
{
    BuildMemory build = demands_measure_memory(demands, profile);
    demands_measure_growth(demands, profile, build.shared_bytes);
    bool was_killed = ran_out_of_memory(profile->verdicts);
    MemoryModel memory = {
        .shared_bytes = fmax(build.shared_bytes, (double)profile->verdicts->memory.tmpfs_bytes),
        .hot_bytes = build.hot_bytes,
        .scale = 1,
        .recorded_bytes = build.recorded_bytes,
        .unmapped_bytes = build.unmapped_bytes,
        .victim_bytes = was_killed ? UNSEEN_JOB_FACTOR * outgrowing_bytes(demands, profile) : 0,
        .is_partial = was_killed || profile->recording->run.wait_status != 0,
        .was_killed = was_killed,
    };
    /* Nothing shows how far files in a tmpfs would have grown. */
    if (was_killed && profile->verdicts->memory.mostly_tmpfs)
        memory.victim_bytes = INFINITY;
    double most_threaded_bytes = 0;
    for (size_t i = 0; i < profile->graph->job_count; i++) {
        memory.largest_bytes = fmax(memory.largest_bytes, demands[i].memory_bytes);
        most_threaded_bytes =
            fmax(most_threaded_bytes, demands[i].memory_bytes + demands[i].threaded_bytes);
    }
    memory.threaded_bytes = most_threaded_bytes - memory.largest_bytes;
    return memory;
}

static double peak_with_swap(const MemoryModel *memory, const Recording *recording)
{
    double peak_bytes = memory->recorded_bytes;
    for (size_t i = 0; i < recording->sample_count; i++) {
        const Sample *sample = &recording->samples[i];
        if (sample->swap_bytes > 0)
            peak_bytes = fmax(peak_bytes, (double)(sample->memory_bytes + sample->swap_bytes));
    }
    return peak_bytes;
}

void memory_fit(MemoryModel *memory, const Profile *profile, const ReplayResult *baseline,
                bool was_short)
{
    double recorded_bytes = memory->recorded_bytes;
    double own_bytes = baseline->peak_memory_bytes;
    double tmpfs_bytes = (double)MAX(profile->verdicts->memory.tmpfs_bytes, 0);
    if (!was_short) {
        if (recorded_bytes > 0 && own_bytes > 0) {
            double excess_bytes = recorded_bytes - memory->shared_bytes - own_bytes;
            double scale = 1 + (excess_bytes - CLAMP(excess_bytes, 0, LIBRARY_BYTES)) / own_bytes;
            memory->scale = CLAMP(scale, LEAST_MEMORY_SCALE, MOST_MEMORY_SCALE);
        }
        /* What no process accounts for, such as files on tmpfs, stays whatever the -j. */
        memory->shared_bytes =
            fmax(memory->shared_bytes, recorded_bytes - own_bytes * memory->scale);
        double fixed_bytes =
            fmax(memory->unmapped_bytes - own_bytes * fmax(memory->scale, 1), tmpfs_bytes);
        memory->cold_bytes = fmax(memory->shared_bytes - fixed_bytes - memory->hot_bytes, 0);
        return;
    }
    /* What was swapped out is missing from the jobs' resident sets. */
    double unseen_bytes =
        peak_with_swap(memory, profile->recording) - memory->shared_bytes - own_bytes;
    if (unseen_bytes > 0 && own_bytes > 0)
        memory->scale = 1 + unseen_bytes / own_bytes;
    /* A build that paged did miss what the kernel dropped. A kill says nothing of that. */
    if (memory->was_killed)
        memory->cold_bytes = fmax(memory->shared_bytes - tmpfs_bytes - memory->hot_bytes, 0);
    double got_bytes = (memory->shared_bytes - memory->cold_bytes + own_bytes * memory->scale) *
                       (1 - LEAST_SHORTAGE_SHARE);
    /* The kill is the only sign of a limit that is out of sight. */
    if (memory->was_killed && profile->verdicts->memory.limit_bytes == UNKNOWN)
        got_bytes = fmin(got_bytes, recorded_bytes - memory->cold_bytes);
    memory->unavailable_bytes = fmax((double)profile->recording->host.memory_bytes - got_bytes, 0);
}

static double spare_bytes(const MemoryModel *memory, int64_t machine_bytes)
{
    return (double)machine_bytes - memory->unavailable_bytes - memory->shared_bytes +
           memory->cold_bytes;
}

double memory_room_bytes(const MemoryModel *memory, int64_t machine_bytes)
{
    if (machine_bytes <= 0)
        return INFINITY;
    /* A scale below 1 mostly stands for code that was not mapped, or a peak between two samples. */
    return spare_bytes(memory, machine_bytes) / fmax(memory->scale, 1);
}

double memory_admitted_bytes(const MemoryModel *memory, const Machine *machine, size_t job_count)
{
    if (machine->memory_bytes <= 0)
        return INFINITY;
    double held_bytes = JOB_OVERHEAD_BYTES * (double)MIN((size_t)machine->slots, job_count);
    double room_bytes =
        (spare_bytes(memory, machine->memory_bytes) - memory->cold_bytes) * (1 - MARGIN_SHARE);
    return (room_bytes - held_bytes) / fmax(memory->scale, 1);
}

bool memory_is_safe(const MemoryModel *memory, const Machine *machine, const ReplayResult *result)
{
    double free_bytes = spare_bytes(memory, machine->memory_bytes);
    double room_bytes = free_bytes - fmax(free_bytes, 0) * MARGIN_SHARE;
    double scale = fmax(memory->scale, 1);
    double needed_bytes =
        result->peak_memory_bytes * scale + JOB_OVERHEAD_BYTES * result->peak_jobs;
    /* One job at a time is the thing to try, unless it is known not to fit. */
    if (machine->slots == 1 || !memory->is_partial)
        return needed_bytes <= room_bytes + PEAK_CODE_SHARE * memory->hot_bytes;
    /* Any slot may get a job as large as the largest, and one of them a larger one still. */
    double largest_bytes =
        fmax(memory_largest_bytes(memory, machine), memory->victim_bytes) * scale;
    double unseen_bytes = fmax(UNSEEN_JOB_FACTOR * largest_bytes, UNSEEN_JOB_SHARE * room_bytes);
    needed_bytes =
        fmax(needed_bytes, machine->slots * largest_bytes) - largest_bytes + unseen_bytes;
    return isfinite(largest_bytes) && needed_bytes <= room_bytes;
}

double memory_peak_bytes(const MemoryModel *memory, const ReplayResult *result)
{
    return memory->shared_bytes +
           fmax(result->peak_memory_bytes * memory->scale, memory->largest_bytes);
}

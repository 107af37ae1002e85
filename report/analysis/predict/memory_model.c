#include "report/analysis/predict/memory_model.h"

#include <math.h>

/* A build that paged needed more than it had, even where its resident sets cannot show it. */
constexpr double LEAST_SHORTAGE_SHARE = 0.15;
/* The samples can miss the peak, and few builds have all their jobs half grown at it. */
constexpr double LEAST_MEMORY_SCALE = 0.5;
constexpr double MOST_MEMORY_SCALE = 1.5;
/* Up to this much more than the jobs explain is the code of libraries and lesser tools. */
constexpr double LIBRARY_BYTES = 0x1p26;

MemoryModel memory_measure(Demand *demands, const Profile *profile)
{
    MemoryModel memory = {.shared_bytes = fmax(demands_measure_memory(demands, profile),
                                               (double)profile->verdicts->memory.tmpfs_bytes),
                          .scale = 1};
    for (size_t i = 0; i < profile->graph->job_count; i++)
        memory.largest_bytes = fmax(memory.largest_bytes, demands[i].memory_bytes);
    return memory;
}

static double peak_with_swap(const Profile *profile)
{
    int64_t peak_bytes = profile->stages->peak_memory_bytes;
    for (size_t i = 0; i < profile->recording->sample_count; i++) {
        const Sample *sample = &profile->recording->samples[i];
        peak_bytes = MAX(peak_bytes, sample->memory_bytes + sample->swap_bytes);
    }
    return (double)peak_bytes;
}

void memory_fit(MemoryModel *memory, const Profile *profile, const ReplayResult *baseline,
                bool was_short)
{
    double recorded_bytes = (double)profile->stages->peak_memory_bytes;
    double own_bytes = baseline->peak_memory_bytes;
    if (!was_short) {
        if (recorded_bytes > 0 && own_bytes > 0) {
            double excess_bytes = recorded_bytes - memory->shared_bytes - own_bytes;
            double scale = 1 + (excess_bytes - CLAMP(excess_bytes, 0, LIBRARY_BYTES)) / own_bytes;
            memory->scale = CLAMP(scale, LEAST_MEMORY_SCALE, MOST_MEMORY_SCALE);
        }
        /* What no process accounts for, such as files on tmpfs, stays whatever the -j. */
        memory->shared_bytes =
            fmax(memory->shared_bytes, recorded_bytes - own_bytes * memory->scale);
        return;
    }
    /* What was swapped out is missing from the jobs' resident sets. */
    double unseen_bytes = peak_with_swap(profile) - memory->shared_bytes - own_bytes;
    if (unseen_bytes > 0 && own_bytes > 0)
        memory->scale = 1 + unseen_bytes / own_bytes;
    double got_bytes =
        (memory->shared_bytes + own_bytes * memory->scale) * (1 - LEAST_SHORTAGE_SHARE);
    memory->unavailable_bytes = fmax((double)profile->recording->host.memory_bytes - got_bytes, 0);
}

double memory_room_bytes(const MemoryModel *memory, int64_t machine_bytes)
{
    if (machine_bytes <= 0)
        return INFINITY;
    double room_bytes = (double)machine_bytes - memory->unavailable_bytes - memory->shared_bytes;
    return room_bytes / fmax(memory->scale, memory->largest_bytes > room_bytes ? 1 : 0);
}

double memory_peak_bytes(const MemoryModel *memory, const ReplayResult *result)
{
    return memory->shared_bytes +
           fmax(result->peak_memory_bytes * memory->scale, memory->largest_bytes);
}

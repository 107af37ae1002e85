/* How the memory of a build follows from that of its jobs, fitted to the recorded run. */
#pragma once

#include "report/analysis/predict/replay.h"

typedef struct {
    double shared_bytes;      /* what the build needs once, however many jobs run */
    double hot_bytes;         /* the part of that which is code in constant use */
    double cold_bytes;        /* and which is code that the kernel can drop at little cost */
    double scale;             /* jobs do not all peak at the same moment */
    double largest_bytes;     /* but each reaches its own peak, and this is the highest */
    double unavailable_bytes; /* what the recorded build was allowed, but did not get */
    double recorded_bytes;    /* what it was seen to need at its peak */
    double unmapped_bytes;    /* the part of that which was no file's */
    double threaded_bytes;    /* what the largest would gain on several cores */
    double victim_bytes;      /* the room for a victim that outgrew all that finished; or 0 */
    bool is_partial;          /* the build stopped early, or has not ended */
    bool was_killed;          /* so it needs more, by an amount that the recording does not show */
} MemoryModel;

/* Also fills in the memory of each demand. */
MemoryModel memory_measure(Demand *demands, const Profile *profile);
/* `was_short` where the recorded build paged or was OOM-killed. */
void memory_fit(MemoryModel *memory, const Profile *profile, const ReplayResult *baseline,
                bool was_short);

static inline double memory_largest_bytes(const MemoryModel *memory, const Machine *machine)
{
    return memory->largest_bytes + (machine->cpus > 1 ? memory->threaded_bytes : 0);
}

/* What a machine leaves for the jobs' own memory, as a replay counts that. */
double memory_room_bytes(const MemoryModel *memory, int64_t machine_bytes);
/* What the governor would let the jobs' own peaks add up to. */
double memory_admitted_bytes(const MemoryModel *memory, const Machine *machine, size_t job_count);
/* Whether a machine's memory holds that run with every job at its own peak, and after an OOM kill
 * with room for what the kill hid. */
bool memory_is_safe(const MemoryModel *memory, const Machine *machine, const ReplayResult *result);
/* The likely peak of the whole build. */
double memory_peak_bytes(const MemoryModel *memory, const ReplayResult *result);

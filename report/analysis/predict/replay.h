/* Runs the job graph on an imagined machine, as a discrete-event simulation. */
#pragma once

#include "report/analysis/predict/demand.h"
#include "report/analysis/verdict/capacity.h"

/* All zero for the disk of the recording. */
typedef struct {
    double speedup; /* over the recorded disk; or else one or both of: */
    double iops;
    double bytes_per_s;
} Disk;

typedef enum { GOVERNOR_AS_RECORDED, GOVERNOR_OFF, GOVERNOR_ON } GovernorUse;

/* Whatever is left zero stays as it was recorded. */
typedef struct {
    double cpus;
    double cpu_speed; /* of one core, over a recorded one */
    /* Where zero, a -j that filled the recorded cores is raised to fill `cpus`. */
    int32_t slots;
    int64_t memory_bytes; /* UNKNOWN for enough */
    Disk disk;
    bool quiet;           /* without the neighbours that the recording had */
    Capacity cpu_mix;     /* the proportions of threads and small cores among `cpus` */
    Limiter raised;       /* this limit and those like it, apart from the build's -j, */
    int32_t raised_slots; /* have so many slots */
    GArray *changes;      /* of WorkChange: to the build itself */
    GovernorUse governor;
} Machine;

static inline Capacity machine_capacity(const Machine *machine, const Host *recorded)
{
    Capacity mix = machine->cpu_mix.large > 0 ? machine->cpu_mix : capacity_of_host(recorded);
    return capacity_resized(mix, machine->cpus);
}

typedef struct {
    Machine machine; /* with nothing left zero but its disk */
    Capacity capacity;
    Order order;
    const int32_t *slots; /* of each pool */
    const int32_t *cap_slots;
    double thread_growth;    /* of a job that sizes itself by the cores */
    double disk_stall_scale; /* the part of a recorded stall for which a job holds that disk */
    double memory_bytes;     /* the room for the jobs' own memory */
    double admitted_bytes;   /* what the governor lets their peaks add up to */
} ReplaySettings;

typedef struct {
    double wall_s;
    double computing_s; /* each moment of that, times how busy the cores that it could use were */
    double peak_memory_bytes; /* of the jobs' own */
    double shortage_byte_s;   /* how far that was above the room for it, and for how long */
    double cpu_s;
    double work_s; /* what that would be on large cores without a busy twin */
    int32_t peak_jobs;
    bool short_of_slots; /* a job that was ready had to wait for one */
} ReplayResult;

/* The mean speed of a busy CPU, over that of a large core without a busy twin. */
static inline double replay_cpu_speed(const ReplayResult *result)
{
    return result->work_s > 0 ? result->work_s / result->cpu_s : 1;
}

ReplayResult replay_run(const Graph *graph, const Demand *demands, const ReplaySettings *settings);

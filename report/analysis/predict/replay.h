/* Runs the job graph on an imagined machine, as a discrete-event simulation. */
#pragma once

#include "report/analysis/predict/demand.h"

/* All zero for the disk of the recording. */
typedef struct {
    double speedup; /* over the recorded disk; or else one or both of: */
    double iops;
    double bytes_per_s;
} Disk;

/* Whatever is left zero stays as it was recorded. */
typedef struct {
    double cpus;
    double cpu_speed; /* of one core, over a recorded one */
    /* Where zero, a -j that filled the recorded cores is raised to fill `cpus`. */
    int32_t slots;
    int64_t memory_bytes; /* UNKNOWN for enough */
    Disk disk;
    bool quiet; /* without the neighbours that the recording had */
} Machine;

typedef struct {
    Machine machine; /* with nothing left zero but its disk */
    Order order;
    const int32_t *slots;    /* of each pool */
    double thread_growth;    /* of a job that sizes itself by the cores */
    double disk_stall_scale; /* the part of a recorded stall for which a job holds that disk */
    double memory_bytes;     /* the room for the jobs' own memory */
} ReplaySettings;

typedef struct {
    double wall_s;
    double computing_s; /* each moment of that, times how busy the cores that it could use were */
    double peak_memory_bytes; /* of the jobs' own */
    double shortage_byte_s;   /* how far that was above the room for it, and for how long */
    int32_t peak_jobs;
    bool short_of_slots; /* a job that was ready had to wait for one */
} ReplayResult;

ReplayResult replay_run(const Graph *graph, const Demand *demands, const ReplaySettings *settings);

/* Runs the job graph on an imagined machine, as a discrete-event simulation. */
#pragma once

#include "report/analysis/predict/demand.h"

typedef struct {
    Order order;
    double cpus;
    double cpu_speed;
    const int32_t *slots; /* of each pool */
    double thread_growth; /* of a job that sizes itself by the cores */
    /* A job holds the disk for its recorded stall, scaled, or for as long as the limits demand. */
    double disk_stall_scale;
    double disk_s_per_byte;
    double disk_s_per_request;
    double memory_bytes; /* for the jobs' own memory */
} ReplaySettings;

typedef struct {
    double wall_s;
    double computing_s; /* each moment of that, times how busy the cores that it could use were */
    double peak_memory_bytes; /* of the jobs' own */
    double
        shortage_byte_s; /* how far that was above ReplaySettings.memory_bytes, and for how long */
    int32_t peak_jobs;
    bool short_of_slots; /* a job that was ready had to wait for one */
} ReplayResult;

ReplayResult replay_run(const Graph *graph, const Demand *demands, const ReplaySettings *settings);

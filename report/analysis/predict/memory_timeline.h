/* How much memory the jobs of a replay hold together, from when each of them ran. */
#pragma once

#include "report/analysis/predict/demand.h"

/* By a clock that runs as fast as the jobs get on with their work. */
typedef struct {
    int32_t job;
    double start_s;
    double end_s;
} JobSpan;

typedef struct {
    double peak_bytes;
    double shortage_byte_s; /* how far they were above the room for them, and for how long */
} HeldMemory;

/* `spans` are in order of their start. */
HeldMemory memory_held(const JobSpan *spans, size_t count, const Demand *demands, double room_bytes,
                       bool is_threaded);
/* The peak of the jobs' own memory, by when each of them really worked. */
double memory_recorded_peak(const Graph *graph, const Demand *demands);

/* Where the time of one run went. */
#pragma once

#include "report/analysis/profile.h"

/* What can make a run take longer. docs/compare.md defines them. */
typedef enum {
    CAUSE_WORK,
    CAUSE_CPU_SPEED,
    CAUSE_CPUS,
    CAUSE_JOBS,
    CAUSE_MEMORY,
    CAUSE_DISK,
    CAUSE_CONTENTION,
    CAUSE_WAITING,
    CAUSE_NOISE,
    CAUSE_COUNT
} Cause;

/* Stands in for a time of 0, to keep logarithms finite. */
constexpr double TINY_TIME_S = 1e-6;

/* A slice of the timeline, without the time that it lost. */
typedef struct {
    float running_s;
    float cpu_s;
} RunningSlice;

typedef struct {
    double wall_s;
    double lost_s[CAUSE_COUNT]; /* to memory, disk, contention and waiting; 0 for the rest */
    double active_s;            /* wall_s less the time lost to memory, disk and waiting */
    double running_s;           /* active_s less the time lost to contention */
    double memory_bound_s;      /* by the verdict, which also counts reclaim on the build's cores */
    GArray *slices;             /* of RunningSlice */

    /* Summed over the invocations. */
    double cpu_s;
    double queued_s; /* waiting for a core */
    double asleep_s;
    double weighted_asleep_s; /* the part of their weighted time in which they slept */
} RunTimes;

RunTimes run_times_of(const Profile *profile);
void run_times_clear(RunTimes *run);

/* Gives a sketched recording the samples of steady conditions. */
#pragma once

#include "tests/unit/sketch.h"

/* In cores, shares of the time, or amounts a second. */
typedef struct {
    double used;
    double queued;
    double others;
    double steal;
    double throttled;
    double iowait;
    double io_pressure;
    double memory_pressure;
    double read_mib;
    double refaulted_mib;
    double reclaimed_mib;
    double others_read_mib;
    int64_t blocked_threads;
    int64_t memory_bytes;
} Conditions;

/* Adds four samples a second from the last one up to `end_s`, as the build's own cgroup would give
 * them. Returns the last, which is valid until another is added. */
Sample *conditions_until(Recording *recording, double end_s, Conditions conditions);

/* Leaves what a host without cgroups or pressure files would have recorded. */
void conditions_without_cgroups(Recording *recording);

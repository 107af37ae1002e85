/* How much work a machine's CPUs do. A thread is not a core, nor a small core a large one, so the
 * unit is a large core that has one thread at work. */
#pragma once

#include "recording/model/recording.h"

/* Counts of CPUs, in the order in which the kernel fills them. A quota can make them fractional. */
typedef struct {
    double large; /* the first thread of each large core */
    double small; /* and of each small one */
    double twins; /* the other threads */
    double small_speed;
} Capacity;

/* The speeds of twins and small cores are assumed, not measured. This much of the slowdown that
 * they explain may be misjudged: a twin then adds from a tenth to nearly a half. */
constexpr double CAPACITY_ERROR = 1.0 / 3;

/* Of the CPUs that the build was allowed. Without a recorded topology, all are large cores. */
Capacity capacity_of_host(const Host *host);
/* So many CPUs in the same mix, of which the first is a large core. */
Capacity capacity_resized(Capacity capacity, double cpus);
/* The rate of work with so many threads runnable. */
double capacity_work(const Capacity *capacity, double threads);

static inline double capacity_cpus(const Capacity *capacity)
{
    return capacity->large + capacity->small + capacity->twins;
}

static inline bool capacity_is_uniform(const Capacity *capacity)
{
    return capacity->small + capacity->twins == 0;
}

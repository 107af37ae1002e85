/* How many slots each pool and each cap has on an imagined machine. */
#pragma once

#include "report/analysis/predict/replay.h"

/* Where only the cores change. */
int32_t slots_on(const Profile *profile, const Pool *pool, double cpus);

/* Each takes a complete machine, and returns a new array. */
int32_t *slots_of_pools(const Profile *profile, const Machine *machine);
int32_t *slots_of_caps(const Profile *profile, const Machine *machine, Order order);

/* Whether one change would raise both. Either may be null. */
bool pools_are_alike(const Graph *graph, const Pool *a, const Pool *b);

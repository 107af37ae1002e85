/* Traces a build's cache misses to their roots, and groups them. */
#pragma once

#include "report/analysis/rebuild/misses.h"

typedef struct {
    MissCause cause; /* of its first */
    int64_t count;
    int64_t cpu_ns;
} MissGroup;

/* A new array of MissGroup, the costliest first. Each miss counts for one. */
GArray *miss_groups_find(const Tasks *tasks, const Misses *misses);

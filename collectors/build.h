/* What collectors know about the build that they watch. */
#pragma once

#include "collectors/cgroups.h"
#include "collectors/limits.h"

typedef struct {
    pid_t pid;
    Cgroup cgroups[HIERARCHY_COUNT]; /* those that it is in */
    bool is_own[HIERARCHY_COUNT];    /* whether each holds the build and nothing else */
    Limits limits;
} Build;

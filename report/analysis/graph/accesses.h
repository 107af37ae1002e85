/* Every use of a file that the build made, in time order, from the recording and from commands. */
#pragma once

#include "report/analysis/graph/access.h"

typedef struct {
    GArray *items; /* of Access */
    size_t path_count;
} Accesses;

/* Also fills in `inputs` for each invocation, as if every file's maker were known. */
Accesses accesses_find(const Invocations *invocations, Inputs *inputs);

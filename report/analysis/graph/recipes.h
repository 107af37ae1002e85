/* Make starts each line of a recipe as a process of its own, in the slot of the line before. Such
 * lines show by a pattern: one tool is always followed at once by another. */
#pragma once

#include "report/analysis/graph/pools.h"

/* A new array that gives, for each invocation, the previous line of its recipe or NONE. */
int32_t *recipes_find(const Invocations *invocations, const Scheduling *scheduling);

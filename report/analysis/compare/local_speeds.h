/* The speed that each invocation met, since a shared core's changes within seconds. */
#pragma once

#include "report/analysis/invocations/invocation.h"

/* A new array, by invocation, of speeds on SCALE_SAME_CONDITIONS. */
float *local_speeds_find(const Invocations *invocations);

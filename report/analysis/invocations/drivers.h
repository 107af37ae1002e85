/* Tells by behaviour which invocations do the work, and which only wait for it. */
#pragma once

#include "report/analysis/invocations/invocation.h"

/* Sets KIND_DRIVER and is_background. The usage must be summed already. */
void invocations_find_drivers(Invocations *invocations);

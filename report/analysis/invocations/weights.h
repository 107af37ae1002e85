/* Shares the wall time among the invocations. */
#pragma once

#include "report/analysis/invocations/invocation.h"

/* Sets weighted_ns. The drivers must be known already. */
void invocations_weigh(Invocations *invocations);

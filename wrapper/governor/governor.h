/* Measures the build's jobs, and has the tracer hold those that the policy does not let run. */
#pragma once

#include "collectors/collector.h"
#include "scheduling/plan.h"

typedef struct Governor Governor;

/* Takes over the plan. `context` is where holds are recorded, and may be filled in later, before
 * the command runs. */
Governor *governor_new(Plan *plan, const Build *build, const CollectorContext *context);
const Holder *governor_holder(const Governor *governor);
/* Once the tracer has ended. Records the holds that lasted until then. */
void governor_free(Governor *governor);

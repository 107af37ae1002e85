/* Turns the stops of a traced build into records, and lets go of what must not be traced. */
#pragma once

#include <stdatomic.h>

#include "collectors/collector.h"

/* Serves the command, which this thread has seized, and its descendants until none is left. Once
 * `ended` is set, and the kernel's wait has returned, it lets go of those that remain. */
TracerOutcome tracer_run(const CollectorContext *context, const atomic_bool *ended);

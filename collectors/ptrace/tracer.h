/* Turns the stops of a traced build into records, and lets go of what must not be traced. */
#pragma once

#include <stdatomic.h>

#include "collectors/ptrace/kernel.h"

/* Serves the seized process `command` and its descendants until none is left. Once `ended` is set,
 * and the kernel's wait has returned, it lets go of those that remain. */
void tracer_run(TraceKernel *kernel, Recorder *recorder, pid_t command, const atomic_bool *ended);

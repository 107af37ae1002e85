/* Lets go of processes. A task can be detached only in a stop, so this takes two steps. */
#pragma once

#include "collectors/ptrace/tracer_state.h"

/* Makes each thread of the process stop soon, and marks it to be detached then. */
void release(Tracer *tracer, Tracee *tracee);
/* The same for a tracer of the build's and its descendants. With NONE, for every process. */
void release_beneath(Tracer *tracer, int64_t outer_tracer);

/* Before its first thread is detached: has it sampled from now on, or ends it if the build is over.
 * `exec` is the one that it has just made, or null. */
void hand_over(Tracer *tracer, Tracee *tracee, const RawExec *exec);

/* Whether some tasks have been left asleep, and no others remain. */
bool only_spared_remain(const Tracer *tracer);

/* Makes buildstat transparent to signals and job control. */
#pragma once

#include "wrapper/watch.h"
#include "wrapper/witness.h"

/* Until the command ends: passes on each signal that it did not get itself, and stops when job
 * control has stopped it, so that the caller's shell sees the job stop. */
void relay_signals(Watch *watch, Witness *witness);

/* From now on, a signal that asks buildstat to end makes it end as the command did. */
void stop_relaying_signals(int wait_status);

/* Exits with the command's code, or dies of its signal. */
G_NORETURN void end_as_command_did(int wait_status);

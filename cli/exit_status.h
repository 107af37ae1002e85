/* The status that the caller sees: the command's own, or a shell's for one that cannot be run. */
#pragma once

#include "wrapper/supervisor.h"

/* Nothing may change the status, so this uses as little memory as it can: the build may have left
 * none. */
[[noreturn]] void end_as_command_did(const RunOutcome *outcome, bool quiet);
/* Says why `program` failed to exec with the errno `cause`, and returns the status. */
int refuse_command(const char *program, int cause);

/* After the command has ended, nothing may change the status that the caller sees. */
#pragma once

#include "wrapper/supervisor.h"

/* It uses as little memory as it can: the build may have left none. */
[[noreturn]] void end_as_command_did(const RunOutcome *outcome, bool quiet);

/* One recorded run of a command, from fork to the closed recording. */
#pragma once

#include "wrapper/run_request.h"

typedef struct {
    int exec_errno; /* why the command could not be run, or 0 */
    int wait_status;
    int summary_status; /* of the summary's process; 0 too if the user cut it short */
} RunOutcome;

/* Fails only before the command has started, and then leaves nothing behind. Once the command has
 * run, memory may be so short that the caller should do no more than exit. */
bool supervisor_run(const RunRequest *request, RunOutcome *outcome, GError **error);

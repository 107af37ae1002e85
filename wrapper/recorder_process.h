/* The recorder is a process of its own, beside the command. If it crashes, or the OOM killer takes
 * it, the build goes on and the caller still gets the build's status. */
#pragma once

#include "wrapper/launch.h"
#include "wrapper/run_request.h"
#include "wrapper/signal_relay.h"

/* Returns once the command may exec. Where it fails, the process has ended. Otherwise send it two
 * messages: the errno with which the exec failed or 0, and later a CommandEnd. It then closes the
 * recording and ends. */
bool recorder_process_start(Child *process, const RunRequest *request, const Child *command,
                            const Placement *placement, GError **error);

/* After its end: the recording's path, or null without one. An error says why it is incomplete. */
char *recorder_process_result(const Child *process, GError **error);

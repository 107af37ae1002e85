/* The recorder is a process of its own, beside the command. If it crashes, or the OOM killer takes
 * it, the build goes on and the caller still gets the build's status. */
#pragma once

#include "wrapper/launch.h"
#include "wrapper/run_request.h"
#include "wrapper/signal_relay.h"

typedef struct {
    Child child;
    bool needs_subreaper;
} RecorderProcess;

/* Returns once the command can be let go. Where it fails, the process has ended. */
bool recorder_process_start(RecorderProcess *process, const RunRequest *request,
                            const Child *command, const Placement *placement, GError **error);

/* Tells it the errno with which the command's exec failed, or 0. */
void recorder_process_announce(const RecorderProcess *process, int exec_errno);

/* Has it close the recording, and waits for its end. */
void recorder_process_finish(RecorderProcess *process, const CommandEnd *end);

/* After that: the recording's path, or null without one. An error says why it is incomplete. */
char *recorder_process_result(const RecorderProcess *process, GError **error);

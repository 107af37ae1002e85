/* One recorded run of a command, from fork to the closed recording. */
#pragma once

#include "collectors/sampler.h"
#include "wrapper/placement.h"
#include "wrapper/watch.h"

typedef struct {
    char *const *argv;        /* the tail of buildstat's own */
    const CaptureOps *method; /* NULL for the best that works */
    Rehearsal rehearsal;
    /* Called once the command is forked. Without a recorder or an error, it runs unrecorded. */
    Recorder *(*create_recorder)(void *data, GError **error);
    /* Called once it runs, and the recording is in place. */
    void (*started)(void *data);
    SampleListener *listener;
    void *data;
} Session;

typedef struct {
    int exec_errno; /* why the command could not be run, or 0 */
    int wait_status;
    GError *recording_error; /* why the recording is incomplete, or NULL */
} Outcome;

/* Fails only before the command has started, and then leaves nothing behind. */
bool session_run(const Session *session, Outcome *outcome, GError **error);

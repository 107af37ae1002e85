/* One recorded run of a command, from fork to the closed recording. */
#pragma once

#include "collectors/capture.h"
#include "collectors/sampler.h"
#include "wrapper/placement.h"

typedef struct {
    char *const *argv;        /* the tail of buildstat's own */
    const CaptureOps *method; /* NULL for the best that works */
    Rehearsal rehearsal;

    /* These are called in the recorder's process, so the caller sees nothing that they change. */
    /* Once the command is forked. Without a recorder or an error, it runs unrecorded. */
    Recorder *(*create_recorder)(void *data, char **path, GError **error);
    /* Once it runs, and the recording is in place. */
    void (*started)(void *data);
    SampleListener *listener;
    /* Once the recording is closed. */
    void (*ended)(void *data);
    void *data;
} Session;

typedef struct {
    int exec_errno; /* why the command could not be run, or 0 */
    int wait_status;
    char *path;              /* of the recording, or NULL if none was made */
    GError *recording_error; /* why the recording is incomplete, or NULL */
} Outcome;

/* Fails only before the command has started, and then leaves nothing behind. */
bool session_run(const Session *session, Outcome *outcome, GError **error);

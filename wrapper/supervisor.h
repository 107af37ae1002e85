/* One recorded run of a command, from fork to the closed recording. */
#pragma once

#include "collectors/capture.h"
#include "collectors/sampler.h"
#include "wrapper/placement.h"

typedef struct {
    char *const *argv;          /* the tail of buildstat's own */
    const CollectorOps *method; /* Null for the best that works */
    RequestedLimits requested;

    /* These are called in other processes, so the caller sees nothing that they change. */
    /* Once the command is forked. Without a recorder or an error, it runs unrecorded. */
    Recorder *(*create_recorder)(void *data, char **path, GError **error);
    /* Once it runs, and the recording is in place. */
    void (*started)(void *data);
    SampleListener *listener;
    /* Once the recording is closed. */
    void (*ended)(void *data);
    /* Last, if the command ran, and even if the recorder has died. A signal such as Ctrl-C cuts it
     * short. `path` is null without a recording; `trouble`, unless that is incomplete. */
    void (*conclude)(void *data, const char *path, const GError *trouble);
    void *data;
} Session;

typedef struct {
    int exec_errno; /* why the command could not be run, or 0 */
    int wait_status;
    int conclusion_status; /* of the process that concluded; 0 too if the user cut it short */
} Outcome;

/* Fails only before the command has started, and then leaves nothing behind. Once the command has
 * run, memory may be so short that the caller should do no more than exit. */
bool session_run(const Session *session, Outcome *outcome, GError **error);

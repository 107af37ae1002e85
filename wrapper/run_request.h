/* What the command line asks of one recorded run. */
#pragma once

#include "collectors/sampler.h"
#include "scheduling/plan.h"
#include "wrapper/requested_limits.h"

typedef struct {
    char *const *argv;          /* the tail of buildstat's own */
    const CollectorOps *method; /* null for the best that works */
    FilesWanted files;
    RequestedLimits limits;
    GArray *attached; /* of pid_t: the daemons that the user named */

    /* These are called in other processes, so the caller sees nothing that they change. */
    /* Null unless the build is to be governed. It is called first. */
    Plan *(*make_plan)(void *data, GError **error);
    /* Once the command is forked. Without a recorder or an error, it runs unrecorded. Whatever this
     * opens must close on exec. */
    Recorder *(*create_recorder)(void *data, char **path, GError **error);
    /* Once it runs, and the recording is in place. */
    void (*started)(void *data);
    SampleListener *listener;
    /* Once the recording is closed. */
    void (*ended)(void);
    /* Last, if the command ran, and even if the recorder has died. A signal such as Ctrl-C cuts it
     * short. `path` is null without a recording. `trouble` is null unless that is incomplete. */
    void (*summarise)(void *data, const char *path, const GError *trouble);
    void *data;
} RunRequest;

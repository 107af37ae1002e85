/* The thread that captures the build's processes and waits for the command. */
#pragma once

#include <stdatomic.h>

#include "collectors/capture.h"

typedef enum {
    COMMAND_RUNNING,
    COMMAND_SUSPENDED, /* by SIGTSTP */
    COMMAND_STOPPED,   /* by another signal */
    COMMAND_ENDED
} CommandState;

typedef struct {
    pid_t pid;
    const char *method; /* the one in use, or NULL */
    _Atomic CommandState state;
    int changed_fd; /* an eventfd, signalled with each change of state */

    /* Once it has ended. */
    int wait_status;
    int64_t end_ns; /* monotonic */
    struct rusage usage;

    /* The thread's own. */
    const CaptureOps *wanted;
    Recorder *recorder;
    GThread *thread;
    GAsyncQueue *ready;
    GError *error;
} Watch;

/* The capture methods, best first, ending with NULL. */
extern const CaptureOps *const CAPTURE_METHODS[];

/* With no method `wanted`, takes the best that works, and with no recorder, none. Even on
 * failure, the command must be ended and then watch_finish called. */
bool watch_start(Watch *watch, pid_t pid, const CaptureOps *wanted, Recorder *recorder,
                 GError **error);
void watch_finish(Watch *watch);

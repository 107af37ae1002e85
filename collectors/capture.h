/* A capture method reports every fork, exec and exit of the build. All yield the same records. */
#pragma once

#include <sys/resource.h>

#include "recording/recorder.h"

/* The command's id in every recording. */
enum { ROOT_PROCESS = 0 };

/* All three calls come from one thread, which ends after `close`. */
typedef struct {
    const char *name;
    /* `pid` has been forked, and waits to exec the command. NULL: not available on this host. */
    void *(*open)(pid_t pid, Recorder *recorder, GError **error);
    /* Optional: sees each result of wait4. True where that was only an effect of tracing. */
    bool (*child_changed)(void *state, pid_t pid, int status, const struct rusage *usage);
    /* The command has ended. */
    void (*close)(void *state);
} CaptureOps;

extern const CaptureOps BPF_CAPTURE, PTRACE_CAPTURE, SAMPLE_CAPTURE;

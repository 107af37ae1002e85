/* A capture method reports every fork, exec and exit of the build. All yield the same records. */
#pragma once

#include "recording/write/recorder.h"

/* The command's id in every recording. */
enum { ROOT_PROCESS = 0 };

/* Each works on a thread of its own. */
typedef struct {
    const char *name;
    /* `pid` has been forked, and waits to exec the command. Null: not available on this host. */
    void *(*open)(pid_t pid, Recorder *recorder, GError **error);
    /* The command has ended. */
    void (*close)(void *state);
    /* It can tell that an orphan is the build's only if the command's parent adopts it. */
    bool needs_subreaper;
} CaptureOps;

extern const CaptureOps BPF_CAPTURE, PTRACE_CAPTURE, SAMPLE_CAPTURE;

/* Best first, ending with null. */
extern const CaptureOps *const CAPTURE_METHODS[];

typedef struct {
    const CaptureOps *method; /* Null where none works */
    void *state;
} Capture;

/* Fails where the method `wanted` is not available. With null, takes the best that is. */
bool capture_open(Capture *capture, const CaptureOps *wanted, pid_t pid, Recorder *recorder,
                  GError **error);
void capture_close(Capture *capture);

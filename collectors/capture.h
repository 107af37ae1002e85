/* A capture method reports every fork, exec and exit of the build. All yield the same records. */
#pragma once

#include "collectors/daemons/daemons.h"

extern const CollectorOps BPF_CAPTURE, PTRACE_CAPTURE, SAMPLE_CAPTURE;

/* Best first, ending with null. */
extern const CollectorOps *const CAPTURE_METHODS[];

typedef struct {
    CollectorContext context;
    const CollectorOps *method; /* null where none works */
    void *state;
    Daemons *daemons;
    /* Where a governed build has another method, the tracer runs beside it and records nothing. */
    CollectorContext holding_context;
    void *holding_tracer;
} Capture;

/* Fails where the method `wanted` is not available. With null, takes the best that is. With a
 * `holder`, it also fails where the build cannot be traced. */
bool capture_open(Capture *capture, const CollectorOps *wanted, FilesWanted files,
                  const Holder *holder, const Build *build, Recorder *recorder, GError **error);
/* Once the command has ended. The timed collectors may still take their last sample after this. */
void capture_stop(Capture *capture);
/* Ends the processes that outlive the command, and frees the table. */
void capture_close(Capture *capture);

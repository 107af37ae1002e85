/* Turns the programs' file events into sets of files. Like the tracker, it makes no system call. */
#pragma once

#include "collectors/bpf/events.h"
#include "recording/write/recorder.h"

typedef struct FileTracker FileTracker;

/* Files that one program used in one way, and that have yet to be recorded. */
typedef struct {
    RawFiles raw; /* without its files */
    uint64_t program;
    GString *files; /* or null */
} FileBatch;

/* What is kept for each process. It starts as zeros, but a fork has its parent's `toolchain`. */
typedef struct {
    bool has_arguments; /* at its latest exec */
    uint64_t toolchain; /* its program as in file_details, if that is a toolchain's, or 0 */
    FileBatch reads;    /* of that */
} ProcessFiles;

FileTracker *file_tracker_new(Recorder *recorder);
void file_tracker_free(FileTracker *tracker);
void file_tracker_add(FileTracker *tracker, ProcessFiles *own, int64_t process,
                      const struct file_event *event, size_t size);
/* Records all but the reads of toolchains. */
void file_tracker_flush(FileTracker *tracker);
/* Records those of a process, and frees them. */
void file_tracker_end_process(FileTracker *tracker, ProcessFiles *own);

/* Sets `out` to the path whose names, innermost first, the programs have sent. */
const char *path_from_names(GString *out, Strings names);

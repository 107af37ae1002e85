/* Turns the file events of either exact capture method into sets of files. It makes no system call.
 */
#pragma once

#include "recording/write/recorder.h"

typedef struct FileTracker FileTracker;

typedef struct {
    int64_t process;
    int64_t time_ns;
    uint64_t program; /* differs for each exec, and is not 0 */
    FileAccess access;
    const char *path;   /* the file's real one, or null if it was not open */
    const char *named;  /* as the process gave it, but absolute; or null */
    int64_t size_bytes; /* or UNKNOWN, like the next */
    int64_t modified_unix_us;
} FileEvent;

/* Files that one program used in one way, and that have yet to be recorded. */
typedef struct {
    RawFiles raw; /* without its files */
    uint64_t program;
    GString *files; /* or null */
} FileBatch;

/* What is kept for each process. It starts as zeros, but a fork has its parent's `toolchain`. */
typedef struct {
    bool has_arguments; /* at its latest exec */
    uint64_t toolchain; /* its program as in FileEvent, if that is a toolchain's, or 0 */
    FileBatch reads;    /* of that */
} ProcessFiles;

FileTracker *file_tracker_new(Recorder *recorder);
void file_tracker_free(FileTracker *tracker);
void file_tracker_add(FileTracker *tracker, ProcessFiles *own, const FileEvent *event);
/* Records all but the reads of toolchains. */
void file_tracker_flush(FileTracker *tracker);
/* Records those of a process, and frees them. */
void file_tracker_end_process(FileTracker *tracker, ProcessFiles *own);

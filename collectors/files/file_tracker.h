/* Turns the file events of either exact capture method into sets of files. */
#pragma once

#include <sys/stat.h>

#include "collectors/collector.h"
#include "collectors/proc/root.h"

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

/* What is kept for each process. The first one's starts as zeros. */
typedef struct {
    bool has_arguments; /* at its latest exec, like the next */
    RootQuery root;     /* it owns the path, which is null before the first exec */
    uint64_t toolchain; /* its program as in FileEvent, if that is a toolchain's, or 0 */
    uint64_t cache;     /* likewise, if it is a compiler cache */
    FileBatch reads;    /* of either */
    bool reads_code;    /* so those are inputs */
    GString *written;   /* the paths whose figures are to be looked up at its end, or null */
} ProcessFiles;

ProcessFiles process_files_fork(const ProcessFiles *parent);
void process_files_exec(ProcessFiles *own, Strings arguments, const RootQuery *root);

FileTracker *file_tracker_new(const CollectorContext *context);
void file_tracker_free(FileTracker *tracker);
void file_tracker_add(FileTracker *tracker, ProcessFiles *own, const FileEvent *event);
/* Records all but the reads of toolchains. */
void file_tracker_flush(FileTracker *tracker);
/* Records those of a process and the figures of what it wrote, and frees them. */
void file_tracker_end_process(FileTracker *tracker, ProcessFiles *own);

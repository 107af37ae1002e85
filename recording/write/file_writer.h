/* Stores which files a process used. Recordings get uploaded, so it keeps only what a toolchain
 * read and what the build itself wrote: not a key or a config file that some step opened. */
#pragma once

#include "recording/write/store.h"

typedef struct {
    int64_t process;
    int64_t time_ns;
    FileAccess access;
    bool is_declared;
    bool by_toolchain;  /* a compiler, assembler, linker or archiver, and not a cache before one */
    Strings files;      /* made by raw_files_append; repeats do no harm */
    bool only_figures;  /* no use, but the figures of files that were written without any */
    RuleRole rule_role; /* unless RULE_NONE: no use, but one RuleFile */
} RawFiles;

/* `path` is absolute and has no "." or "..". The figures may be UNKNOWN. */
void raw_files_append(GString *files, const char *path, int64_t size_bytes,
                      int64_t modified_unix_us);

/* Takes one of those. Sets the figures of `file`, and returns the path. */
const char *raw_file_parse(const char *text, RecordedFile *file);

typedef struct FileWriter FileWriter;
/* Returns `path` as it may be stored. The result lasts until the next call. */
typedef const char *PathMask(void *data, const char *path);

FileWriter *file_writer_new(Store *store, PathMask *mask, void *data);
void file_writer_free(FileWriter *writer);
/* Gives the size and time of `file` to the row that `path` has without any. */
void file_writer_set_figures(FileWriter *writer, const char *path, const RecordedFile *file);
/* A write must come before the reads of that file by anything but a toolchain. */
void file_writer_add(FileWriter *writer, const RawFiles *raw);

/* Turns raw facts into rows that are safe to keep: secrets masked, bytes made valid text, and the
 * environment reduced to make's job settings. */
#pragma once

#include "recording/write/file_writer.h"

typedef struct {
    int64_t process;
    int64_t time_ns;
    Strings directory;
    Strings arguments;
    Strings expanded;             /* empty without response files */
    Strings environment;          /* empty where unknown */
    int64_t prior_peak_rss_bytes; /* as in Exec, like the next, or 0 where unknown */
    int64_t prior_cpu_ns;
    const char *cache; /* as in Exec, and constant */
    bool truncated;
    bool same_environment; /* as in the exec before; `environment` is then left out */
} RawExec;

typedef struct {
    Input row; /* without its directory, name and includes */
    const char *path;
    Strings includes;   /* each as include_line_append makes it */
    bool gives_figures; /* to its file, which was recorded without any */
} RawInput;

typedef struct RowWriter RowWriter;

/* Learns the secrets in buildstat's own environment. */
RowWriter *row_writer_new(Store *store);
void row_writer_free(RowWriter *writer);

/* Each of the Strings must be followed by a NUL, in case its last string was cut. */
void row_writer_exec(RowWriter *writer, const RawExec *raw);
void row_writer_files(RowWriter *writer, const RawFiles *raw);
void row_writer_input(RowWriter *writer, const RawInput *raw);
void row_writer_row(RowWriter *writer, TableId table, const void *row);
/* The result lasts as long as the writer. */
Command row_writer_build_command(RowWriter *writer, char *const *argv);
/* Masks, in the rows already stored, the secrets that were only learnt later. */
void row_writer_finish(RowWriter *writer);

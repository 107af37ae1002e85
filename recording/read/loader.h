/* Reads a recording's rows from one connection. load.c opens it, and chooses the tables. */
#pragma once

#include "recording/model/recording.h"
#include "recording/read/connection.h"

typedef struct {
    Recording *recording;
    Connection connection;
    GError *error;          /* the first damage found, after which nothing more is read */
    GArray *indices;        /* of the command at hand */
    int64_t stored_bytes;   /* the least that the rows read so far can take in the file */
    int64_t expanded_bytes; /* of their commands and directories */
    /* A crash of the host, or a copy made during a commit, can leave a torn commit. In a recording
     * that was cut short, each table is therefore read up to its first inconsistent row. */
    bool may_be_torn;
    bool lost_rows; /* some are missing before that row */
} Loader;

/* Its connection is not open yet, and it only borrows the recording. */
Loader loader_new(Recording *recording);
void loader_clear(Loader *loader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

/* Reads a table's rows into the recording, once. `filter` is SQL, such as "LIMIT 1". */
void loader_read_table(Loader *loader, TableId table, const char *filter);

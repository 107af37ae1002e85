/* Reads a recording's rows on one thread. load.c opens the file, and chooses the tables. */
#pragma once

#include "recording/model/recording.h"
#include "recording/read/connection.h"

/* Start it with the first three members. It only borrows what they point to. */
typedef struct {
    Recording *recording;
    Connection *connection;
    /* A crash of the host, or a copy made during a commit, can leave a torn commit. In a recording
     * that was cut short, each table is therefore read up to its first inconsistent row. */
    bool may_be_torn;
    bool lost_rows;         /* some are missing before that row */
    GError *error;          /* the first damage found, after which nothing more is read */
    Arena arena;            /* owns the text and the lists of its rows */
    int64_t stored_bytes;   /* the least that the rows read so far can take in the file */
    int64_t expanded_bytes; /* of their commands and directories */
} Loader;

/* Each reads a table's rows into the recording, once. */
void loader_read_table(Loader *loader, TableId table);
void loader_read_first(Loader *loader, TableId table, int64_t most_rows);
void loader_read_last(Loader *loader, TableId table);

/* Takes over what a loader on another thread has found, and leaves that one with nothing to free.
 */
void loader_adopt(Loader *loader, Loader *other);

/* One connection to a recording's file. load.c opens and checks it, and loader.c reads its rows. */
#pragma once

#include <sqlite3.h>

#include "recording/recording.h"

enum {
    /* The recorder keeps 1 MiB of arguments and 4 of response files; escaping can quadruple it. */
    MAX_COMMAND_BYTES = 24 << 20,
    /* Real command lines come to at most some hundred times the file that shares their text. */
    MAX_EXPANSION = 4000,
};

typedef struct {
    Recording *recording;
    sqlite3 *database;
    GArray *indices;
    struct {
        GString *list;
        Command command;
        int64_t length;
    } latest; /* recipes often run one command several times over */
    int64_t file_bytes;
    int64_t text_allowance_bytes;
    /* A crash can tear the last commit. Such a recording is read up to the tear. */
    bool salvage;
    bool torn;
} Loader;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* It has no database yet, and only borrows the recording. */
Loader loader_new(Recording *recording);
void loader_clear(Loader *loader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

/* Adds a table's rows to the recording. `filter` is SQL, such as "LIMIT 1". */
bool read_table(Loader *loader, TableId table, const char *filter, GError **error);

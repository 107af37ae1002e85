/* A read-only connection to a file that a stranger may have made. SQLite evaluates no expression
 * from the file, and its work is bounded by the file's size. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdint.h>

/* The recorder keeps 1 MiB of arguments and 4 of response files; escaping can quadruple it. */
enum { MAX_COMMAND_BYTES = 24 << 20 };

typedef struct {
    sqlite3 *database;
    sqlite3_file *file;
    pthread_mutex_t lock; /* on the database, for connection_find_table */
    GMappedFile *image;   /* a private copy in which the last commit is finished, or null */
    int64_t file_bytes;
    int64_t page_bytes;
    size_t usable_bytes; /* of each page */
    int checks_left;     /* of SQLite's progress, while the schema is read */
    /* A failure that is not the file's fault, such as SQLITE_NOMEM. After one, no answer can be
     * trusted. */
    _Atomic int host_failure;
} Connection;

/* Starts from a zeroed struct, which must not move. All queries and pages are of one moment.
 * `running`: a recorder is writing to it. */
bool connection_open(Connection *connection, const char *path, bool running, GError **error);
void connection_close(Connection *connection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Connection, connection_close)

/* -1 where the query gives no answer. */
int64_t connection_number(Connection *connection, const char *sql);

/* Where a table's rows are, and what they hold. */
typedef struct {
    uint32_t root_page;
    GPtrArray *column_names; /* in lower case; null where there is no such table */
    int rowid_column;        /* which is stored as null, since the rowid is its value; or -1 */
} StoredTable;

void stored_table_clear(StoredTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredTable, stored_table_clear)

/* Several threads may call these two at once. The first fails if the name belongs to anything but a
 * table of stored values; it may be absent. */
bool connection_find_table(Connection *connection, const char *name, StoredTable *table,
                           GError **error);
/* False where the file has no page of that number. They count from 1. */
bool connection_read_page(Connection *connection, uint32_t number, uint8_t *page);

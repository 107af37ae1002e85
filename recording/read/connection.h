/* A read-only connection to a file that a stranger may have made. Whatever the file holds, SQLite
 * computes nothing on its say-so, and works no longer than the file's size accounts for. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>

/* The recorder keeps 1 MiB of arguments and 4 of response files; escaping can quadruple it. */
enum { MAX_COMMAND_BYTES = 24 << 20 };

typedef struct {
    sqlite3 *database;
    GMappedFile *image; /* a private copy in which the last commit is finished, or null */
    int64_t file_bytes;
    int64_t page_bytes;
    int64_t checks_left; /* of SQLite's progress, while the schema is read */
    /* The first failure that is not the file's fault, such as SQLITE_NOMEM. After one, no answer
     * can be trusted. */
    int host_failure;
} Connection;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Starts from a zeroed struct, which must not move. All queries see the file at one moment.
 * `running`: a recorder is writing to it. */
bool connection_open(Connection *connection, const char *path, bool running, GError **error);
void connection_close(Connection *connection);

/* Notes a failure of the host, and returns `result`. */
int connection_check(Connection *connection, int result);
/* -1 where the query gives no answer. */
int64_t connection_number(Connection *connection, const char *sql);

/* The names of a table's columns: none if there is no such table, and null if it is anything but
 * a table of stored values. */
GPtrArray *connection_columns(Connection *connection, const char *table);

/* A read-only connection to a file that a stranger may have made. SQLite evaluates no expression
 * from the file, and its work is bounded by the file's size. */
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

/* Starts from a zeroed struct, which must not move. All queries see the file at one moment.
 * `running`: a recorder is writing to it. */
bool connection_open(Connection *connection, const char *path, bool running, GError **error);
void connection_close(Connection *connection);

/* Notes a failure of the host, and returns `result`. */
int connection_check(Connection *connection, int result);
/* -1 where the query gives no answer. */
int64_t connection_number(Connection *connection, const char *sql);

/* Whether the table has the column or, given none, exists. */
bool connection_has(Connection *connection, const char *table, const char *column);
/* Fails if the name belongs to anything but a table of stored values. It may be absent. */
bool connection_check_table(Connection *connection, const char *table, GError **error);

#include "recording/read/connection.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "recording/model/file.h"
#include "recording/model/redo_log.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

enum {
    /* A running build's commit takes milliseconds. */
    COMMIT_TIMEOUT_MS = 5000,
    /* The longest statement in a recording's schema has about 1,500 bytes. */
    MAX_STATEMENT_BYTES = 32 << 10,
    /* Enough for the loader's own queries. */
    MAX_EXPRESSION_DEPTH = 10,
    STEPS_PER_CHECK = 1000,
    /* An entry of the schema takes 7 steps, so this allows 700. A recording has under 20. */
    SCHEMA_CHECKS = 5,
    /* Loading fetches each page once, but a crafted b-tree can reach one again and again. */
    FETCHES_PER_PAGE = 4,
    SPARE_FETCHES = 1000,
    MIN_PAGE_BYTES = 512,
};

int connection_check(Connection *connection, int result)
{
    if (connection->host_failure == SQLITE_OK &&
        (result == SQLITE_NOMEM || result == SQLITE_IOERR || result == SQLITE_BUSY))
        connection->host_failure = result;
    return result;
}

static sqlite3_stmt *prepare(Connection *connection, const char *sql)
{
    sqlite3_stmt *query = nullptr;
    connection_check(connection,
                     sqlite3_prepare_v2(connection->database, sql, -1, &query, nullptr));
    return query;
}

static bool next_row(Connection *connection, sqlite3_stmt *query)
{
    return query != nullptr && connection_check(connection, sqlite3_step(query)) == SQLITE_ROW;
}

int64_t connection_number(Connection *connection, const char *sql)
{
    g_autoptr(sqlite3_stmt) query = prepare(connection, sql);
    return next_row(connection, query) ? sqlite3_column_int64(query, 0) : -1;
}

bool connection_has(Connection *connection, const char *table, const char *column)
{
    int result = sqlite3_table_column_metadata(connection->database, "main", table, column, nullptr,
                                               nullptr, nullptr, nullptr, nullptr);
    return connection_check(connection, result) == SQLITE_OK;
}

static bool is_absent_or_plain(Connection *connection, const char *table)
{
    /* The name may be that of a view, or of a table whose definition read_schema has left out. */
    if (!connection_has(connection, table, nullptr)) {
        g_autofree char *count = g_strdup_printf(
            "SELECT count(*) FROM sqlite_schema WHERE name = '%s' COLLATE NOCASE", table);
        return connection_number(connection, count) == 0;
    }
    enum { XINFO_HIDDEN = 6 }; /* not 0 for a generated column */
    g_autofree char *sql = g_strdup_printf("PRAGMA table_xinfo(%s)", table);
    g_autoptr(sqlite3_stmt) columns = prepare(connection, sql);
    bool has_columns = false;
    for (; next_row(connection, columns); has_columns = true) {
        if (sqlite3_column_int(columns, XINFO_HIDDEN) != 0)
            return false;
    }
    return has_columns;
}

bool connection_check_table(Connection *connection, const char *table, GError **error)
{
    return is_absent_or_plain(connection, table) ||
           fail(error, "its %s table is not a recording's", table);
}

static int has_worked_too_long(void *data)
{
    Connection *connection = data;
    int hits, misses, unused;
    sqlite3_db_status(connection->database, SQLITE_DBSTATUS_CACHE_HIT, &hits, &unused, false);
    sqlite3_db_status(connection->database, SQLITE_DBSTATUS_CACHE_MISS, &misses, &unused, false);
    int64_t pages = connection->file_bytes / connection->page_bytes;
    return --connection->checks_left < 0 ||
           (int64_t)hits + misses > FETCHES_PER_PAGE * pages + SPARE_FETCHES;
}

/* Generated columns, indexes and views hold expressions. Looking for those afterwards is too late,
 * because SQLite queries the file's sqlite_stat1 while it loads the schema. So during that load no
 * expression may be more than a bare value, and SQLite leaves out each entry that has one. */
static bool read_schema(Connection *connection)
{
    sqlite3 *database = connection->database;
    sqlite3_limit(database, SQLITE_LIMIT_EXPR_DEPTH, 1);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, MAX_STATEMENT_BYTES);
    connection->checks_left = SCHEMA_CHECKS;
    sqlite3_progress_handler(database, STEPS_PER_CHECK, has_worked_too_long, connection);
    connection_number(connection, "SELECT 1 FROM sqlite_schema");
    bool read = connection->checks_left >= 0;
    connection->checks_left = INT64_MAX;
    sqlite3_limit(database, SQLITE_LIMIT_EXPR_DEPTH, MAX_EXPRESSION_DEPTH);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, MAX_COMMAND_BYTES);
    return read;
}

static bool write_to_image(void *image, const void *page, size_t size, int64_t offset)
{
    if ((uint64_t)offset > g_mapped_file_get_length(image) - size)
        return false;
    memmove(g_mapped_file_get_contents(image) + offset, page, size);
    return true;
}

/* Replays a redo log, if there is one, into a private copy of the file. */
static void finish_last_commit(Connection *connection, const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    /* The size of a log is never that of whole pages. */
    if (fd < 0 || lseek(fd, 0, SEEK_END) % MIN_PAGE_BYTES == 0)
        return;
    g_autoptr(GMappedFile) image = g_mapped_file_new_from_fd(fd, true, nullptr);
    if (image == nullptr) {
        connection_check(connection, SQLITE_NOMEM);
        return;
    }
    uint8_t *bytes = (uint8_t *)g_mapped_file_get_contents(image);
    int64_t size = (int64_t)g_mapped_file_get_length(image);
    if (!redo_log_replay(bytes, size, write_to_image, image))
        return;
    connection->image = g_steal_pointer(&image);
    connection_check(connection, sqlite3_deserialize(connection->database, "main", bytes, size,
                                                     size, SQLITE_DESERIALIZE_READONLY));
}

static bool check_version(Connection *connection, const char *path, GError **error)
{
    int64_t version = connection_number(connection, "PRAGMA user_version");
    if (version > RECORDING_FORMAT_VERSION)
        return fail(error,
                    "%s was recorded by a newer buildstat (format %" G_GINT64_FORMAT
                    "; this one reads %d)",
                    path, version, RECORDING_FORMAT_VERSION);
    return version >= 1 ||
           fail(error, "%s is truncated or damaged: %s", path,
                version == 0 ? "it has no format version" : sqlite3_errmsg(connection->database));
}

bool connection_open(Connection *connection, const char *path, bool running, GError **error)
{
    /* Absolute, because SQLite gives meanings of its own to names like "file:a" and ":memory:". */
    g_autofree char *absolute = realpath(path, nullptr);
    if (absolute == nullptr)
        return fail_errno(error, "cannot read %s", path);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX;
    if (connection_check(connection, sqlite3_open_v2(absolute, &connection->database, flags,
                                                     nullptr)) != SQLITE_OK)
        return fail(error, "cannot read %s: %s", path, sqlite3_errmsg(connection->database));
    sqlite3 *database = connection->database;
    if (!running)
        finish_last_commit(connection, path);
    sqlite3_busy_timeout(database, COMMIT_TIMEOUT_MS);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_drop_modules(database, nullptr);
    /* On a read-only connection, writable_schema only makes SQLite tolerate a short file, and
     * entries of the schema that it cannot parse. None of these reads the schema. */
    connection_check(connection, sqlite3_exec(database,
                                              "PRAGMA writable_schema = ON;"
                                              "PRAGMA trusted_schema = OFF;"
                                              "PRAGMA cell_size_check = ON; BEGIN",
                                              nullptr, nullptr, nullptr));
    if (!check_version(connection, path, error))
        return false;
    /* A recorder may have added to the file until that first query locked it. */
    struct stat status;
    connection->file_bytes = stat(path, &status) == 0 ? status.st_size : 0;
    connection->page_bytes = MAX(connection_number(connection, "PRAGMA page_size"), 1);
    return read_schema(connection) ||
           fail(error, "%s is truncated or damaged: its schema is far too large", path);
}

void connection_close(Connection *connection)
{
    sqlite3_close(connection->database);
    g_clear_pointer(&connection->image, g_mapped_file_unref);
}

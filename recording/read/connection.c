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
    MIN_PAGE_BYTES = 512,
    /* In the file's header. */
    RESERVED_BYTES_OFFSET = 20,
    ENCODING_OFFSET = 59,
};

/* Notes a failure of the host, and returns `result`. */
static int connection_check(Connection *connection, int result)
{
    if (result == SQLITE_NOMEM || result == SQLITE_IOERR || result == SQLITE_BUSY)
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

void stored_table_clear(StoredTable *table)
{
    g_clear_pointer(&table->column_names, g_ptr_array_unref);
}

/* Returns whether the name is absent, or that of a plain table. */
static bool describe_table(Connection *connection, const char *name, StoredTable *table)
{
    g_autofree char *entry = g_strdup_printf(
        "SELECT rootpage FROM sqlite_schema WHERE name = '%s' COLLATE NOCASE", name);
    int64_t root_page = connection_number(connection, entry);
    /* The name may be that of a view, or of a table whose definition read_schema has left out. */
    if (connection_check(connection, sqlite3_table_column_metadata(
                                         connection->database, "main", name, nullptr, nullptr,
                                         nullptr, nullptr, nullptr, nullptr)) != SQLITE_OK)
        return root_page < 0;
    enum { XINFO_NAME = 1, XINFO_KEY = 5, XINFO_GENERATED };
    g_autofree char *sql = g_strdup_printf("PRAGMA table_xinfo(%s)", name);
    g_autoptr(sqlite3_stmt) columns = prepare(connection, sql);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    *table = (StoredTable){(uint32_t)root_page, names, .rowid_column = -1};
    while (next_row(connection, columns)) {
        if (sqlite3_column_int(columns, XINFO_GENERATED) != 0)
            return false;
        if (sqlite3_column_int(columns, XINFO_KEY) != 0)
            table->rowid_column = (int)names->len;
        g_ptr_array_add(
            names,
            g_ascii_strdown((const char *)sqlite3_column_text(columns, XINFO_NAME) ?: "", -1));
    }
    return names->len > 0;
}

bool connection_find_table(Connection *connection, const char *name, StoredTable *table,
                           GError **error)
{
    pthread_mutex_lock(&connection->lock);
    bool is_sound = describe_table(connection, name, table);
    pthread_mutex_unlock(&connection->lock);
    return is_sound || fail(error, "its %s table is not a recording's", name);
}

/* Through SQLite's own descriptor, because closing another would drop its lock. */
bool connection_read_page(Connection *connection, uint32_t number, uint8_t *page)
{
    int64_t offset = (number - INT64_C(1)) * connection->page_bytes;
    if (offset < 0 || offset >= connection->file_bytes)
        return false;
    sqlite3_file *file = connection->file;
    int result = file->pMethods->xRead(file, page, (int)connection->page_bytes, offset);
    if (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ)
        connection->host_failure = SQLITE_IOERR;
    return result == SQLITE_OK;
}

static int has_worked_too_long(void *data)
{
    Connection *connection = data;
    return --connection->checks_left < 0;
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
    sqlite3_progress_handler(database, 0, nullptr, nullptr);
    sqlite3_limit(database, SQLITE_LIMIT_EXPR_DEPTH, MAX_EXPRESSION_DEPTH);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, MAX_COMMAND_BYTES);
    return connection->checks_left >= 0;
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

static bool read_file_header(Connection *connection, const char *path, GError **error)
{
    /* A recorder may have added to the file until the first query locked it. */
    struct stat status;
    connection->file_bytes = stat(path, &status) == 0 ? status.st_size : 0;
    connection->page_bytes = MAX(connection_number(connection, "PRAGMA page_size"), MIN_PAGE_BYTES);
    sqlite3_file_control(connection->database, "main", SQLITE_FCNTL_FILE_POINTER,
                         &connection->file);
    g_autofree uint8_t *page = g_malloc(connection->page_bytes);
    if (!connection_read_page(connection, 1, page))
        return fail(error, "%s is truncated or damaged: its end is missing", path);
    connection->usable_bytes = (size_t)connection->page_bytes - page[RESERVED_BYTES_OFFSET];
    return page[ENCODING_OFFSET] == SQLITE_UTF8 ||
           fail(error, "%s is truncated or damaged: its text is not UTF-8", path);
}

/* Pages are read from the file alone, so those in a write-ahead log would be missed. */
static bool has_unsaved_edits(const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", nullptr);
    struct stat status;
    return stat(log, &status) == 0 && status.st_size > 0;
}

bool connection_open(Connection *connection, const char *path, bool running, GError **error)
{
    pthread_mutex_init(&connection->lock, nullptr);
    /* Absolute, because SQLite gives meanings of its own to names like "file:a" and ":memory:". */
    g_autofree char *absolute = realpath(path, nullptr);
    if (absolute == nullptr)
        return fail_errno(error, "cannot read %s", path);
    if (has_unsaved_edits(absolute))
        return fail(error, "cannot read %s: a program that edits it has yet to close it", path);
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
    if (!check_version(connection, path, error) || !read_file_header(connection, path, error))
        return false;
    return read_schema(connection) ||
           fail(error, "%s is truncated or damaged: its schema is far too large", path);
}

void connection_close(Connection *connection)
{
    sqlite3_close(connection->database);
    pthread_mutex_destroy(&connection->lock);
    g_clear_pointer(&connection->image, g_mapped_file_unref);
}

#include "recording/load.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/error.h"
#include "recording/loader.h"
#include "recording/schema.h"
#include "recording/side_task.h"

/* A running build's commit takes milliseconds. */
enum { WRITER_PATIENCE_MS = 5000 };

/* These hold no text, and refer to no table that does. */
#define FIGURE_TABLES                                                                        \
    (1U << TABLE_PROCESS | 1U << TABLE_EXIT | 1U << TABLE_SAMPLE | 1U << TABLE_CORE_SAMPLE | \
     1U << TABLE_MEMORY_SAMPLE)

/* -1 where the query gives no answer. */
static int64_t query_number(Loader *loader, const char *sql)
{
    g_autoptr(sqlite3_stmt) query = NULL;
    sqlite3_prepare_v2(loader->database, sql, -1, &query, NULL);
    return sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : -1;
}

static bool read_header(Loader *loader, GError **error)
{
    /* The build's command is stored first, so it needs only the first few fragments. */
    g_autofree char *limit = g_strdup_printf(
        "LIMIT %" G_GINT64_FORMAT, query_number(loader, "SELECT length(command) FROM run"));
    return read_table(loader, TABLE_FRAGMENT, limit, error) &&
           read_table(loader, TABLE_RUN, "", error) && read_table(loader, TABLE_HOST, "", error) &&
           read_table(loader, TABLE_LABEL, "", error) &&
           read_table(loader, TABLE_PROCESS, "LIMIT 1", error) &&
           read_table(loader, TABLE_SAMPLE, "ORDER BY rowid DESC LIMIT 1", error);
}

static bool open_database(Loader *loader, const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is %s, not a recording", path,
                    S_ISDIR(status.st_mode) ? "a directory" : "a pipe or device");
    if (!file_is_recording(path))
        return fail(error, "%s is %s", path,
                    status.st_size == 0    ? "empty: a truncated recording, or not one at all"
                    : status.st_size < 100 ? "too short: truncated, or not a buildstat recording"
                                           : "not a buildstat recording");
    loader->recording->running = file_is_being_recorded(path);

    /* Absolute, because SQLite gives meanings of its own to names like "file:a" and ":memory:". */
    g_autofree char *absolute = realpath(path, NULL);
    if (sqlite3_open_v2(absolute, &loader->database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return fail(error, "cannot read %s: %s", path, sqlite3_errmsg(loader->database));
    sqlite3_busy_timeout(loader->database, WRITER_PATIENCE_MS);
    sqlite3_limit(loader->database, SQLITE_LIMIT_LENGTH, MAX_COMMAND_BYTES);
    sqlite3_db_config(loader->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_drop_modules(loader->database, NULL);
    /* On a read-only connection, writable_schema only makes SQLite tolerate a short file. */
    sqlite3_exec(loader->database,
                 "PRAGMA writable_schema = ON; PRAGMA trusted_schema = OFF;"
                 "PRAGMA cell_size_check = ON; BEGIN",
                 NULL, NULL, NULL);
    int64_t version = query_number(loader, "PRAGMA user_version");
    if (version > RECORDING_FORMAT_VERSION)
        return fail(error,
                    "%s was recorded by a newer buildstat (format %" G_GINT64_FORMAT
                    "; this one reads %d)",
                    path, version, RECORDING_FORMAT_VERSION);
    if (version < 1)
        return fail(error, "%s is truncated or damaged: %s", path,
                    version == 0 ? "it has no format version" : sqlite3_errmsg(loader->database));
    loader->file_bytes = status.st_size;
    loader->text_allowance_bytes = MAX(status.st_size, 1 << 20) * MAX_EXPANSION;
    /* A row that is itself cut off reads as all NULL, and says nothing of a crash. */
    loader->salvage =
        query_number(loader, "SELECT wait_status IS NULL AND command IS NOT NULL FROM run") == 1;
    return true;
}

static bool check_shape(Loader *loader, GError **error)
{
    /* SQLite notices a missing page, but reads the missing part of a page as zeros. */
    if (!loader->salvage && loader->file_bytes % MAX(query_number(loader, "PRAGMA page_size"), 1))
        return fail(error, "its end is missing");
    if (query_number(loader, "SELECT 1 FROM run") != 1)
        return fail(error, "it does not describe a build");
    /* A generated column would compute whatever the file's author chose, for every row. */
    if (query_number(loader, "SELECT count(*) FROM sqlite_schema s, pragma_table_xinfo(s.name) c"
                             " WHERE s.type = 'table' AND c.hidden") != 0)
        return fail(error, "its tables are not a recording's");
    return true;
}

static bool read_tables(Loader *loader, unsigned chosen, GError **error)
{
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        if ((chosen & 1U << table) != 0 && !read_table(loader, table, "", error))
            return false;
    }
    return true;
}

typedef struct {
    Loader *loader;
    GError *error;
} FigureReader;

static void read_figures(void *data)
{
    FigureReader *reader = data;
    read_tables(reader->loader, FIGURE_TABLES, &reader->error);
}

static bool read_side_by_side(Loader *loader, Loader *second, GError **error)
{
    FigureReader figures = {second, NULL};
    SideTask *task = side_task_start(read_figures, &figures);
    bool read = read_tables(loader, ~FIGURE_TABLES, error);
    side_task_finish(task);
    recording_take_lists(loader->recording, second->recording);
    g_autoptr(GError) cause = figures.error;
    return read && (cause == NULL || fail(error, "%s", cause->message));
}

static bool read_everything(Loader *loader, GError **error)
{
    /* Two threads that append to one struct would fight over its cache lines. */
    g_autoptr(Recording) figures = recording_new();
    g_auto(Loader) second = loader_new(figures);
    /* While a recording is being written, a second connection would see a later moment. */
    if (!loader->salvage && !loader->recording->running &&
        open_database(&second, loader->recording->path, NULL) && check_shape(&second, NULL))
        return read_side_by_side(loader, &second, error);
    return read_tables(loader, FIGURE_TABLES, error) && read_tables(loader, ~FIGURE_TABLES, error);
}

static Recording *load(const char *path, bool (*read)(Loader *, GError **), GError **error)
{
    g_autoptr(Recording) recording = recording_new();
    g_auto(Loader) loader = loader_new(recording);
    recording->path = g_strdup(path);
    bool loaded = open_database(&loader, path, error);
    if (loaded && !(check_shape(&loader, error) && read(&loader, error) &&
                    recording_finish(recording, error))) {
        g_prefix_error(error, "%s is truncated or damaged: ", path);
        loaded = false;
    }
    return loaded ? g_steal_pointer(&recording) : NULL;
}

Recording *recording_open(const char *path, GError **error)
{
    return load(path, read_everything, error);
}

Recording *recording_open_header(const char *path, GError **error)
{
    return load(path, read_header, error);
}

#include "recording/read/load.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/side_task.h"
#include "recording/model/schema.h"
#include "recording/read/loader.h"

/* These hold no text, and refer to no table that does. */
#define FIGURE_TABLES                                                                        \
    (1U << TABLE_PROCESS | 1U << TABLE_EXIT | 1U << TABLE_SAMPLE | 1U << TABLE_CORE_SAMPLE | \
     1U << TABLE_MEMORY_SAMPLE)

static int64_t query_number(Loader *loader, const char *sql)
{
    return connection_number(&loader->connection, sql);
}

static bool read_header(Loader *loader, GError **error)
{
    /* The build's command is stored first, so it needs only the first few fragments. */
    g_autofree char *limit =
        g_strdup_printf("LIMIT %" G_GINT64_FORMAT,
                        query_number(loader, "SELECT length(command) FROM run NOT INDEXED"));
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
    return connection_open(&loader->connection, path, loader->recording->running, error);
}

static bool check_shape(Loader *loader, GError **error)
{
    Connection *connection = &loader->connection;
    g_autoptr(GPtrArray) columns = connection_columns(connection, TABLES[TABLE_RUN].name);
    if (columns == nullptr)
        return fail(error, "its run table is not a recording's");
    /* A row that is itself cut off reads as all null, and says nothing of a crash. */
    loader->salvage =
        query_number(
            loader, "SELECT wait_status IS NULL AND command IS NOT NULL FROM run NOT INDEXED") == 1;
    /* SQLite notices a missing page, but reads the missing part of a page as zeros. */
    if (!loader->salvage && connection->image == nullptr &&
        connection->file_bytes % connection->page_bytes != 0)
        return fail(error, "its end is missing");
    return query_number(loader, "SELECT 1 FROM run NOT INDEXED") == 1 ||
           fail(error, "it does not describe a build");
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
    FigureReader figures = {second, nullptr};
    SideTask *task = side_task_start(read_figures, &figures);
    bool read = read_tables(loader, ~FIGURE_TABLES, error);
    side_task_finish(task);
    connection_check(&loader->connection, second->connection.host_failure);
    recording_take_lists(loader->recording, second->recording);
    g_autoptr(GError) cause = figures.error;
    return read && (cause == nullptr || fail(error, "%s", cause->message));
}

static bool read_everything(Loader *loader, GError **error)
{
    /* Two threads that append to one struct would fight over its cache lines. */
    g_autoptr(Recording) figures = recording_new();
    g_auto(Loader) second = loader_new(figures);
    /* While a recording is being written, a second connection would see a later moment. */
    if (!loader->salvage && !loader->recording->running &&
        open_database(&second, loader->recording->path, nullptr) && check_shape(&second, nullptr))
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
    if (loader.connection.host_failure != SQLITE_OK) {
        g_clear_error(error);
        loaded =
            fail(error, "cannot read %s: %s", path, sqlite3_errstr(loader.connection.host_failure));
    }
    if (loader.lost_rows)
        recording_append(
            recording, TABLE_BLIND_SPOT,
            &(BlindSpot){"Some earlier rows were lost as the recording was cut short."});
    return loaded ? g_steal_pointer(&recording) : nullptr;
}

Recording *recording_open(const char *path, GError **error)
{
    return load(path, read_everything, error);
}

Recording *recording_open_header(const char *path, GError **error)
{
    return load(path, read_header, error);
}

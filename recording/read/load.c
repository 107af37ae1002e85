#include "recording/read/load.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/side_task.h"
#include "recording/read/finish.h"
#include "recording/read/loader.h"

/* These hold no text, and refer to no table that does. */
constexpr unsigned FIGURE_TABLES = 1U << TABLE_PROCESS | 1U << TABLE_EXIT | 1U << TABLE_SAMPLE |
                                   1U << TABLE_CORE_SAMPLE | 1U << TABLE_MEMORY_SAMPLE;

constexpr unsigned TOTALS_TABLES = 1U << TABLE_PROCESS | 1U << TABLE_EXIT | 1U << TABLE_SAMPLE |
                                   1U << TABLE_SPEED_SAMPLE | 1U << TABLE_PAUSE;

enum { CACHE_LINE_BYTES = 64 };

static bool check_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is %s, not a recording", path,
                    S_ISDIR(status.st_mode) ? "a directory" : "a pipe or device");
    return file_is_recording(path) ||
           fail(error, "%s is %s", path,
                status.st_size == 0    ? "empty: a truncated recording, or not one at all"
                : status.st_size < 100 ? "too short: truncated, or not a buildstat recording"
                                       : "not a buildstat recording");
}

static bool check_run(Loader *loader)
{
    Connection *connection = loader->connection;
    g_auto(StoredTable) table = {};
    if (!connection_find_table(connection, "run", &table, &loader->error))
        return false;
    /* A row that is itself cut off reads as all null, which is no sign of a crash. */
    int64_t is_cut_short = connection_number(
        connection, "SELECT wait_status IS NULL AND command IS NOT NULL FROM run NOT INDEXED");
    loader->may_be_torn = is_cut_short == 1;
    /* The page that is cut off may belong to no table that is read. */
    if (!loader->may_be_torn && connection->image == nullptr &&
        connection->file_bytes % connection->page_bytes != 0)
        return fail(&loader->error, "its end is missing");
    return connection_number(connection, "SELECT 1 FROM run NOT INDEXED") == 1 ||
           fail(&loader->error, "it does not describe a build");
}

static void read_description(Loader *loader)
{
    /* The build's command is stored first, so it needs only the first few fragments. */
    loader_read_first(
        loader, TABLE_FRAGMENT,
        connection_number(loader->connection, "SELECT length(command) FROM run NOT INDEXED"));
    loader_read_table(loader, TABLE_RUN);
    loader_read_table(loader, TABLE_HOST);
    loader_read_table(loader, TABLE_LABEL);
}

static void read_header(Loader *loader)
{
    read_description(loader);
    loader_read_first(loader, TABLE_PROCESS, 1);
    loader_read_last(loader, TABLE_SAMPLE);
}

static void read_tables(Loader *loader, unsigned chosen)
{
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        if ((chosen & 1U << table) != 0)
            loader_read_table(loader, table);
    }
}

/* Tables that are read on a thread of their own. It fills cache lines of its own too. */
typedef struct {
    alignas(CACHE_LINE_BYTES) Loader loader;
    unsigned tables;
} Share;

static void read_share(void *data)
{
    Share *share = data;
    read_tables(&share->loader, share->tables);
}

/* Most tables refer to the fragments, and the execs take as long as all that is left. */
static void read_everything(Loader *loader)
{
    Share figures = {*loader, FIGURE_TABLES};
    Share rest = {*loader, ~(FIGURE_TABLES | 1U << TABLE_FRAGMENT | 1U << TABLE_EXEC)};
    SideTask *reading_figures = side_task_start(read_share, &figures);
    loader_read_table(loader, TABLE_FRAGMENT);
    /* A table that may be torn ends at its first row without a process. */
    if (loader->may_be_torn)
        side_task_wait(reading_figures);
    SideTask *reading_rest = side_task_start(read_share, &rest);
    loader_read_table(loader, TABLE_EXEC);
    side_task_finish(reading_figures);
    side_task_finish(reading_rest);
    loader_adopt(loader, &figures.loader);
    loader_adopt(loader, &rest.loader);
}

/* A daemon's use is added to the build's, and its rows refer to text. */
static void read_totals(Loader *loader)
{
    g_auto(StoredTable) daemons = {};
    if (connection_find_table(loader->connection, "daemon", &daemons, nullptr) &&
        connection_number(loader->connection, "SELECT 1 FROM daemon NOT INDEXED") == 1) {
        read_everything(loader);
        return;
    }
    read_description(loader);
    read_tables(loader, TOTALS_TABLES);
}

static Recording *load(const char *path, void (*read)(Loader *), GError **error)
{
    if (!check_file(path, error))
        return nullptr;
    g_autoptr(Recording) recording = recording_new();
    recording->path = g_strdup(path);
    recording->running = file_is_being_recorded(path);
    g_auto(Connection) connection = {};
    Loader loader = {recording, .connection = &connection};
    if (connection_open(&connection, path, recording->running, &loader.error)) {
        if (check_run(&loader))
            read(&loader);
        arena_adopt(&recording->arena, &loader.arena);
        if (loader.error == nullptr)
            recording_finish(recording, &loader.error);
        g_prefix_error(&loader.error, "%s is truncated or damaged: ", path);
    }
    if (connection.host_failure != SQLITE_OK) {
        g_clear_error(&loader.error);
        fail(error, "cannot read %s: %s", path, sqlite3_errstr(connection.host_failure));
        return nullptr;
    }
    if (loader.error != nullptr) {
        g_propagate_error(error, g_steal_pointer(&loader.error));
        return nullptr;
    }
    if (loader.lost_rows)
        recording_append(
            recording, TABLE_BLIND_SPOT,
            &(BlindSpot){"Some earlier rows were lost as the recording was cut short."});
    return g_steal_pointer(&recording);
}

Recording *recording_open(const char *path, GError **error)
{
    return load(path, read_everything, error);
}

Recording *recording_open_header(const char *path, GError **error)
{
    return load(path, read_header, error);
}

Recording *recording_open_totals(const char *path, GError **error)
{
    return load(path, read_totals, error);
}

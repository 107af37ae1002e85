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
    Connection *connection = &loader->connection;
    if (!connection_check_table(connection, "run", &loader->error))
        return false;
    /* A row that is itself cut off reads as all null, which is no sign of a crash. */
    int64_t is_cut_short = connection_number(
        connection, "SELECT wait_status IS NULL AND command IS NOT NULL FROM run NOT INDEXED");
    loader->may_be_torn = is_cut_short == 1;
    /* SQLite notices a missing page, but reads the missing part of a page as zeros. */
    if (!loader->may_be_torn && connection->image == nullptr &&
        connection->file_bytes % connection->page_bytes != 0)
        return fail(&loader->error, "its end is missing");
    return connection_number(connection, "SELECT 1 FROM run NOT INDEXED") == 1 ||
           fail(&loader->error, "it does not describe a build");
}

static void read_description(Loader *loader)
{
    /* The build's command is stored first, so it needs only the first few fragments. */
    g_autofree char *limit = g_strdup_printf(
        "LIMIT %" G_GINT64_FORMAT,
        connection_number(&loader->connection, "SELECT length(command) FROM run NOT INDEXED"));
    loader_read_table(loader, TABLE_FRAGMENT, limit);
    loader_read_table(loader, TABLE_RUN, "");
    loader_read_table(loader, TABLE_HOST, "");
    loader_read_table(loader, TABLE_LABEL, "");
}

static void read_header(Loader *loader)
{
    read_description(loader);
    loader_read_table(loader, TABLE_PROCESS, "LIMIT 1");
    loader_read_table(loader, TABLE_SAMPLE, "ORDER BY rowid DESC LIMIT 1");
}

static void read_tables(Loader *loader, unsigned chosen)
{
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        if ((chosen & 1U << table) != 0)
            loader_read_table(loader, table, "");
    }
}

static void read_figures(void *loader)
{
    read_tables(loader, FIGURE_TABLES);
}

static void read_everything(Loader *loader)
{
    Recording *recording = loader->recording;
    g_auto(Loader) second = loader_new(recording);
    /* While a recording is being written, a second connection would see a later moment. */
    if (loader->may_be_torn || recording->running ||
        !connection_open(&second.connection, recording->path, false, nullptr)) {
        read_figures(loader);
        read_tables(loader, ~FIGURE_TABLES);
        return;
    }
    SideTask *task = side_task_start(read_figures, &second);
    read_tables(loader, ~FIGURE_TABLES);
    side_task_finish(task);

    connection_check(&loader->connection, second.connection.host_failure);
    loader->error = loader->error ?: g_steal_pointer(&second.error);
}

/* A daemon's use is added to the build's, and its rows refer to text. */
static void read_totals(Loader *loader)
{
    Connection *connection = &loader->connection;
    if (connection_check_table(connection, "daemon", nullptr) &&
        connection_number(connection, "SELECT 1 FROM daemon NOT INDEXED") == 1) {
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
    g_auto(Loader) loader = loader_new(recording);
    if (connection_open(&loader.connection, path, recording->running, &loader.error)) {
        if (check_run(&loader))
            read(&loader);
        if (loader.error == nullptr)
            recording_finish(recording, &loader.error);
        g_prefix_error(&loader.error, "%s is truncated or damaged: ", path);
    }
    if (loader.connection.host_failure != SQLITE_OK) {
        fail(error, "cannot read %s: %s", path, sqlite3_errstr(loader.connection.host_failure));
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

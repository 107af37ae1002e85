#include "recording/load.h"

#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/error.h"
#include "recording/schema.h"

enum {
    /* A running build's commit takes milliseconds. */
    WRITER_PATIENCE_MS = 5000,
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

static bool fail_torn(Loader *loader, GError **error, const char *what)
{
    loader->torn = true;
    return fail(error, "%s", what);
}

static bool parse_command(Loader *loader, const char *list, GError **error)
{
    Recording *recording = loader->recording;
    g_string_assign(loader->latest.list, list);
    g_array_set_size(loader->indices, loader->latest.list->len / 2);
    uint32_t *indices = (uint32_t *)loader->indices->data, count = 0;
    int64_t length = 0;
    while (*list == (count == 0 ? '[' : ',')) {
        uint64_t id = 0;
        for (list++; g_ascii_isdigit(*list) && id <= UINT32_MAX; list++)
            id = id * 10 + (uint64_t)(*list - '0');
        if (id < 1 || id > recording->fragment_count)
            return fail_torn(loader, error, "a command refers to text that is missing");
        indices[count++] = (uint32_t)(id - 1);
        length += (int64_t)recording->fragments[id - 1].length;
    }
    if (strcmp(list, "]") != 0)
        return fail(error, "a command is not a list of fragments");
    loader->latest.command = recording_keep_command(recording, indices, count);
    loader->latest.length = length;
    return true;
}

static bool read_command(Loader *loader, const char *list, Command *command, GError **error)
{
    if ((loader->latest.command.count == 0 || strcmp(list, loader->latest.list->str) != 0) &&
        !parse_command(loader, list, error)) {
        loader->latest.command = (Command){0};
        return false;
    }
    loader->text_allowance_bytes -= loader->latest.length;
    if (loader->latest.length > MAX_COMMAND_BYTES || loader->text_allowance_bytes < 0)
        return fail(error, "its commands are impossibly long");
    *command = loader->latest.command;
    return true;
}

static const char *keep_text(Loader *loader, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    return g_string_chunk_insert(loader->recording->storage, mended ?: text);
}

static bool read_value(Loader *loader, sqlite3_value *value, const Column *column, void *row,
                       GError **error)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return true;
    if (column->type == COLUMN_TEXT || column->type == COLUMN_COMMAND) {
        const char *text = (const char *)sqlite3_value_text(value) ?: "";
        if (column->type == COLUMN_COMMAND)
            return read_command(loader, text, &COLUMN_IN(row, column, Command), error);
        COLUMN_IN(row, column, const char *) = keep_text(loader, text);
        return true;
    }
    int64_t number = sqlite3_value_int64(value);
    if (type != SQLITE_INTEGER || number < 0)
        return fail(error, "%s is negative or not a whole number", column->name);
    if (column->type == COLUMN_INTEGER) {
        COLUMN_IN(row, column, int64_t) = number;
        return true;
    }
    if (number < 1 || (uint64_t)number > loader->recording->fragment_count)
        return fail_torn(loader, error, "a directory refers to text that is missing");
    const Fragment *fragment = &loader->recording->fragments[number - 1];
    loader->text_allowance_bytes -= (int64_t)fragment->length;
    COLUMN_IN(row, column, const char *) = fragment->text;
    return true;
}

static bool has_process(Loader *loader, int64_t id, GError **error)
{
    return (id >= 0 && id < (int64_t)loader->recording->process_count) ||
           fail_torn(loader, error, "a row belongs to a process that is missing");
}

static bool keep_row(Loader *loader, TableId table, void *row, GError **error)
{
    Recording *recording = loader->recording;
    Process *process = row;
    switch (table) {
    case TABLE_RUN:
        recording->run = *(Run *)row;
        return true;
    case TABLE_HOST:
        recording->host = *(Host *)row;
        return true;
    case TABLE_EXIT:
        if (!has_process(loader, process->id, error))
            return false;
        recording->processes[process->id].end_ns = process->end_ns;
        recording->processes[process->id].wait_status = process->wait_status;
        recording->processes[process->id].usage = process->usage;
        return true;
    case TABLE_FRAGMENT:
        ((Fragment *)row)->text = ((Fragment *)row)->text ?: "";
        ((Fragment *)row)->length = strlen(((Fragment *)row)->text);
        break;
    case TABLE_PROCESS:
        if (process->id != (int64_t)recording->process_count)
            return fail_torn(loader, error, "a process is missing");
        break;
    case TABLE_EXEC:
    case TABLE_MEMORY_SAMPLE:
        if (!has_process(loader,
                         table == TABLE_EXEC ? ((Exec *)row)->process
                                             : ((MemorySample *)row)->process,
                         error))
            return false;
        break;
    default:
        break;
    }
    recording_append(recording, table, row);
    return true;
}

static const Column *find_column(TableId table, const char *name)
{
    for (const Column *column = TABLES[table].columns; column->name != NULL; column++) {
        if (g_strcmp0(column->name, name) == 0)
            return column;
    }
    return NULL;
}

typedef struct {
    Loader *loader;
    TableId table;
    const Column **columns; /* of the values that each row has */
    const void *blank;
    void *row;
    GError *error;
} RowReader;

static bool read_row(RowReader *reader, int count, sqlite3_value **values)
{
    Loader *loader = reader->loader;
    memcpy(reader->row, reader->blank, TABLES[reader->table].row_size);
    for (int i = 0; i < count; i++) {
        if (!read_value(loader, values[i], reader->columns[i], reader->row, &reader->error))
            return false;
    }
    /* A crafted b-tree can reach the same page again and again. */
    return keep_row(loader, reader->table, reader->row, &reader->error) &&
           ((loader->text_allowance_bytes -= MAX_EXPANSION) >= 0 ||
            fail(&reader->error, "it has more rows than could fit in it"));
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (!read_row(sqlite3_user_data(context), count, values))
        sqlite3_result_error_code(context, SQLITE_ABORT);
}

/* SQLite hands a function all of a row at once, which is quicker than asking for each column. */
static bool read_rows(Loader *loader, TableId table, sqlite3_stmt *select, GError **error)
{
    g_autofree const Column **columns = g_new(const Column *, sqlite3_column_count(select));
    g_autoptr(GString) sql = g_string_new("SELECT take_row(");
    for (int i = 0, known = 0; i < sqlite3_column_count(select); i++) {
        columns[known] = find_column(table, sqlite3_column_name(select, i));
        if (columns[known] != NULL) {
            g_string_append_printf(sql, "%s%s", known > 0 ? ", " : "", columns[known]->name);
            known++;
        }
    }
    g_string_append_printf(sql, ") FROM (%s)", sqlite3_sql(select));
    size_t row_size = TABLES[table].row_size;
    g_autofree void *blank = g_malloc(row_size), *row = g_malloc(row_size);
    row_clear(table, blank);

    RowReader reader = {loader, table, columns, blank, row, NULL};
    sqlite3_create_function(loader->database, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            &reader, take_row, NULL, NULL);
    int result = sqlite3_exec(loader->database, sql->str, NULL, NULL, NULL);
    if (reader.error == NULL)
        return result == SQLITE_OK || fail_torn(loader, error, sqlite3_errstr(result));
    g_propagate_error(error, reader.error);
    return false;
}

static bool read_table(Loader *loader, TableId table, const char *filter, GError **error)
{
    const char *name = TABLES[table].name;
    /* This also passes over a view of that name, which could run for ever. */
    if (sqlite3_table_column_metadata(loader->database, "main", name, NULL, NULL, NULL, NULL, NULL,
                                      NULL) != SQLITE_OK)
        return (table != TABLE_RUN && table != TABLE_PROCESS && table != TABLE_EXEC &&
                table != TABLE_EXIT) ||
               fail(error, "it has no %s table", name);
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s NOT INDEXED %s", name, filter);
    g_autoptr(sqlite3_stmt) select = NULL;
    if (sqlite3_prepare_v2(loader->database, sql, -1, &select, NULL) != SQLITE_OK)
        return fail(error, "%s", sqlite3_errmsg(loader->database));
    loader->torn = false;
    if (read_rows(loader, table, select, error))
        return true;
    if (!loader->torn || !loader->salvage)
        return false;
    g_clear_error(error);
    /* A tear at the top of a table takes all its rows, but there was always the command. */
    if (table == TABLE_PROCESS && loader->recording->process_count == 0) {
        Process command;
        row_clear(TABLE_PROCESS, &command);
        command.id = command.start_ns = 0;
        recording_append(loader->recording, TABLE_PROCESS, &command);
    }
    return true;
}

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

/* Fragments and processes precede the tables that refer to them. */
static bool read_everything(Loader *loader, GError **error)
{
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        if (!read_table(loader, table, "", error))
            return false;
    }
    return true;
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

static Recording *load(const char *path, bool (*read)(Loader *, GError **), GError **error)
{
    g_autoptr(Recording) recording = recording_new();
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GString) list = g_string_new(NULL);
    Loader loader = {.recording = recording, .indices = indices, .latest.list = list};
    recording->path = g_strdup(path);
    bool loaded = open_database(&loader, path, error);
    if (loaded && !(check_shape(&loader, error) && read(&loader, error) &&
                    recording_finish(recording, error))) {
        g_prefix_error(error, "%s is truncated or damaged: ", path);
        loaded = false;
    }
    sqlite3_close(loader.database);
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

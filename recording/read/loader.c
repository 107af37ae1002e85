#include "recording/read/loader.h"

#include <string.h>

#include "base/error.h"
#include "recording/model/schema.h"

enum {
    /* Real command lines come to at most some hundred times the file that shares their text. */
    MAX_EXPANSION = 4000,
    /* A row's length, its rowid, and the pointer to it. */
    LEAST_ROW_BYTES = 4,
    /* Text that is stored as UTF-16 can grow by half. */
    MAX_TEXT_GROWTH = 2,
    /* A smaller file gets the allowances of one of this size. */
    SMALL_FILE_BYTES = 1 << 20,
};

Loader loader_new(Recording *recording)
{
    return (Loader){.recording = recording,
                    .indices = g_array_new(false, false, sizeof(uint32_t)),
                    .latest.list = g_string_new(nullptr)};
}

void loader_clear(Loader *loader)
{
    connection_close(&loader->connection);
    g_array_unref(loader->indices);
    g_string_free(loader->latest.list, true);
}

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
        loader->latest.command = (Command){};
        return false;
    }
    loader->expanded_bytes += loader->latest.length;
    if (loader->latest.length > MAX_COMMAND_BYTES)
        return fail(error, "its commands are impossibly long");
    *command = loader->latest.command;
    return true;
}

static const char *keep_text(Loader *loader, const char *text)
{
    g_autofree char *mended =
        g_utf8_validate(text, -1, nullptr) ? nullptr : g_utf8_make_valid(text, -1);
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
        loader->stored_bytes += sqlite3_value_bytes(value);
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
    loader->expanded_bytes += (int64_t)fragment->length;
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
        /* Unless there is a tear to find, the processes may still be on their way. */
        if (loader->salvage && !has_process(loader, ((Exec *)row)->process, error))
            return false;
        break;
    case TABLE_MEMORY_SAMPLE:
        if (!has_process(loader, ((MemorySample *)row)->process, error))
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
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
        if (g_strcmp0(column->name, name) == 0)
            return column;
    }
    return nullptr;
}

typedef struct {
    Loader *loader;
    TableId table;
    const Column **columns; /* of the values that each row has */
    const void *blank;
    void *row;
    bool has_read_any;
    int64_t rowid; /* of the latest row */
    bool has_gap;
    GError *error;
} RowReader;

/* Rows of a crafted file can share their bytes, or take them from a column's default. */
static bool check_size(const Loader *loader, GError **error)
{
    int64_t file_bytes = MAX(loader->connection.file_bytes, SMALL_FILE_BYTES);
    if (loader->stored_bytes > MAX_TEXT_GROWTH * file_bytes)
        return fail(error, "it has more rows or text than could fit in it");
    return loader->expanded_bytes <= MAX_EXPANSION * file_bytes ||
           fail(error, "its commands are impossibly long");
}

/* Part of a commit can leave older rows on two pages, or on none. Their rowids give that away. */
static bool take_in_order(RowReader *reader, int64_t rowid)
{
    Loader *loader = reader->loader;
    if (reader->has_read_any && rowid <= reader->rowid)
        return loader->salvage || fail(&reader->error, "its rows are out of order");
    reader->has_gap |= reader->has_read_any && rowid - 1 != reader->rowid;
    reader->has_read_any = true;
    reader->rowid = rowid;
    /* Commands refer to their text by its rowid. */
    if (reader->table == TABLE_FRAGMENT && rowid != (int64_t)loader->recording->fragment_count + 1)
        return fail_torn(loader, &reader->error, "some of its text is missing");
    return keep_row(loader, reader->table, reader->row, &reader->error);
}

/* The rowid comes first. */
static bool read_row(RowReader *reader, int count, sqlite3_value **values)
{
    Loader *loader = reader->loader;
    memcpy(reader->row, reader->blank, TABLES[reader->table].row_size);
    for (int i = 1; i < count; i++) {
        if (!read_value(loader, values[i], reader->columns[i - 1], reader->row, &reader->error))
            return false;
    }
    loader->stored_bytes += LEAST_ROW_BYTES;
    return check_size(loader, &reader->error) &&
           take_in_order(reader, sqlite3_value_int64(values[0]));
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (!read_row(sqlite3_user_data(context), count, values))
        sqlite3_result_error_code(context, SQLITE_ABORT);
}

/* SQLite hands a function all of a row at once, which is quicker than asking for each column. */
static bool read_rows(Loader *loader, TableId table, const GPtrArray *names, const char *filter,
                      GError **error)
{
    g_autofree const Column **columns = g_new(const Column *, names->len);
    g_autoptr(GString) sql = g_string_new("SELECT take_row(_rowid_");
    for (guint i = 0, known = 0; i < names->len; i++) {
        columns[known] = find_column(table, names->pdata[i]);
        if (columns[known] != nullptr)
            g_string_append_printf(sql, ", %s", columns[known++]->name);
    }
    g_string_append_printf(sql, ") FROM %s NOT INDEXED %s", TABLES[table].name, filter);
    size_t row_size = TABLES[table].row_size;
    g_autofree void *blank = g_malloc(row_size), *row = g_malloc(row_size);
    row_clear(table, blank);

    RowReader reader = {loader, table, columns, blank, .row = row};
    Connection *connection = &loader->connection;
    int result = sqlite3_create_function(connection->database, "take_row", -1,
                                         SQLITE_UTF8 | SQLITE_DIRECTONLY, &reader, take_row,
                                         nullptr, nullptr);
    result = result ?: sqlite3_exec(connection->database, sql->str, nullptr, nullptr, nullptr);
    connection_check(connection, result);
    loader->lost_rows |= reader.has_gap && loader->salvage;
    if (reader.error != nullptr) {
        g_propagate_error(error, reader.error);
        return false;
    }
    if (result == SQLITE_INTERRUPT)
        return fail(error, "its pages lead back to each other");
    return result == SQLITE_OK || fail_torn(loader, error, sqlite3_errstr(result));
}

bool read_table(Loader *loader, TableId table, const char *filter, GError **error)
{
    const char *name = TABLES[table].name;
    g_autoptr(GPtrArray) names = connection_columns(&loader->connection, name);
    if (names == nullptr)
        return fail(error, "its %s table is not a recording's", name);
    if (names->len == 0)
        return (table != TABLE_RUN && table != TABLE_PROCESS && table != TABLE_EXEC &&
                table != TABLE_EXIT) ||
               fail(error, "it has no %s table", name);
    loader->torn = false;
    if (read_rows(loader, table, names, filter, error))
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

#include "recording/read/loader.h"

#include <string.h>

#include "base/error.h"

enum {
    /* Real command lines come to at most some hundred times the file that shares their text. */
    MAX_EXPANSION = 4000,
    /* A file in a set counts towards that as its path would. */
    USUAL_PATH_BYTES = 64,
    /* A row's length, its rowid, and the pointer to it. */
    MIN_ROW_BYTES = 4,
    /* Text that is stored as UTF-16 can grow by half. */
    MAX_TEXT_GROWTH = 2,
    /* A smaller file gets the limits of one of this size. */
    SMALL_FILE_BYTES = 1 << 20,
};

Loader loader_new(Recording *recording)
{
    return (Loader){recording, .indices = g_array_new(false, false, sizeof(uint32_t))};
}

void loader_clear(Loader *loader)
{
    connection_close(&loader->connection);
    g_clear_error(&loader->error);
    g_array_unref(loader->indices);
}

/* For damage that a torn commit can cause. Returns false, which ends the table either way. */
static bool fail_unless_torn(Loader *loader, const char *damage)
{
    if (!loader->may_be_torn)
        fail(&loader->error, "%s", damage);
    return false;
}

/* `list` is a JSON array of rowids, in a table of `row_count` rows. Leaves their indices in
 * loader->indices. */
static bool read_indices(Loader *loader, const char *list, size_t row_count)
{
    g_array_set_size(loader->indices, strlen(list) / 2);
    uint32_t *indices = (uint32_t *)loader->indices->data, count = 0;
    const char *at = list;
    while (*at == (count == 0 ? '[' : ',')) {
        uint64_t id = 0;
        for (at++; g_ascii_isdigit(*at) && id <= UINT32_MAX; at++)
            id = id * 10 + (uint64_t)(*at - '0');
        if (id < 1 || id > row_count)
            return fail_unless_torn(loader, "a list refers to text or a file that is missing");
        indices[count++] = (uint32_t)(id - 1);
    }
    g_array_set_size(loader->indices, count);
    return strcmp(at, "]") == 0 ||
           fail(&loader->error, "a command or a set of files is not a list");
}

static bool read_command(Loader *loader, const char *list, Command *command)
{
    Recording *recording = loader->recording;
    if (!read_indices(loader, list, recording->fragment_count))
        return false;
    *command =
        recording_keep_command(recording, (uint32_t *)loader->indices->data, loader->indices->len);
    int64_t length = 0;
    for (uint32_t i = 0; i < command->count; i++)
        length += (int64_t)recording->fragments[command->fragments[i]].length;
    loader->expanded_bytes += length;
    return length <= MAX_COMMAND_BYTES || fail(&loader->error, "its commands are impossibly long");
}

static bool read_files(Loader *loader, const char *list, FileSet *set)
{
    if (!read_indices(loader, list, loader->recording->file_count))
        return false;
    const uint32_t *bounds = (uint32_t *)loader->indices->data;
    uint32_t count = loader->indices->len;
    for (uint32_t i = 0; i < count; i += 2) {
        if (i + 1 == count || bounds[i + 1] < bounds[i] || (i > 0 && bounds[i] <= bounds[i - 1]))
            return fail(&loader->error, "a set of files is out of order");
        loader->expanded_bytes += (bounds[i + 1] - bounds[i] + INT64_C(1)) * USUAL_PATH_BYTES;
    }
    *set = (FileSet){recording_keep_indices(loader->recording, bounds, count), count};
    return true;
}

static const char *keep_text(Loader *loader, const char *text)
{
    g_autofree char *valid =
        g_utf8_validate(text, -1, nullptr) ? nullptr : g_utf8_make_valid(text, -1);
    return g_string_chunk_insert(loader->recording->storage, valid ?: text);
}

static bool read_value(Loader *loader, sqlite3_value *value, const Column *column, void *row)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return !column->is_required || fail(&loader->error, "a %s is missing", column->name);
    if (column->type != COLUMN_INTEGER && column->type != COLUMN_SHARED) {
        const char *text = (const char *)sqlite3_value_text(value) ?: "";
        loader->stored_bytes += sqlite3_value_bytes(value);
        if (column->type == COLUMN_COMMAND)
            return read_command(loader, text, &COLUMN_IN(row, column, Command));
        if (column->type == COLUMN_FILES)
            return read_files(loader, text, &COLUMN_IN(row, column, FileSet));
        COLUMN_IN(row, column, const char *) = keep_text(loader, text);
        return true;
    }
    int64_t number = sqlite3_value_int64(value);
    if (type != SQLITE_INTEGER || number < 0 || number > MAX_FIGURE)
        return fail(&loader->error, "%s has an impossible value", column->name);
    if (column->type == COLUMN_INTEGER) {
        COLUMN_IN(row, column, int64_t) = number;
        return true;
    }
    if (number < 1 || (uint64_t)number > loader->recording->fragment_count)
        return fail_unless_torn(loader, "a path refers to text that is missing");
    const Fragment *fragment = &loader->recording->fragments[number - 1];
    loader->expanded_bytes += (int64_t)fragment->length;
    COLUMN_IN(row, column, const char *) = fragment->text;
    return true;
}

static bool has_process(Loader *loader, int64_t id)
{
    return (id >= 0 && id < (int64_t)loader->recording->process_count) ||
           fail_unless_torn(loader, "a row belongs to a process that is missing");
}

typedef struct {
    Loader *loader;
    TableId table;
    RowList list; /* apart from the recording, or two loaders would fight over its cache lines */
    const Column *process; /* or null */
    const void *blank_row;
    void *row;
    bool has_read_any;
    int64_t rowid; /* of the latest row */
} RowReader;

static bool keep_row(RowReader *reader)
{
    Loader *loader = reader->loader;
    Recording *recording = loader->recording;
    void *row = reader->row;
    Process *process = row;
    Fragment *fragment = row;
    switch (reader->table) {
    case TABLE_RUN:
        recording->run = *(Run *)row;
        return true;
    case TABLE_HOST:
        recording->host = *(Host *)row;
        return true;
    case TABLE_EXIT:
        if (!has_process(loader, process->id))
            return false;
        recording->processes[process->id].end_ns = process->end_ns;
        recording->processes[process->id].wait_status = process->wait_status;
        recording->processes[process->id].usage = process->usage;
        return true;
    case TABLE_FRAGMENT:
        /* Commands refer to their text by its rowid. */
        if (reader->rowid != (int64_t)reader->list.count + 1)
            return fail_unless_torn(loader, "some of its text is missing");
        fragment->text = fragment->text ?: "";
        fragment->length = strlen(fragment->text);
        break;
    case TABLE_PROCESS:
        if (process->id != (int64_t)reader->list.count)
            return fail_unless_torn(loader, "a process is missing");
        break;
    case TABLE_FILE:
        /* Sets refer to their files by rowid. */
        if (reader->rowid != (int64_t)reader->list.count + 1)
            return fail_unless_torn(loader, "some of its files are missing");
        break;
    default:
        break;
    }
    /* In a complete recording, another thread may still be reading the processes. */
    if (loader->may_be_torn && reader->process != nullptr &&
        !has_process(loader, COLUMN_IN(row, reader->process, int64_t)))
        return false;
    row_list_append(&reader->list, reader->table, row);
    return true;
}

/* Rows of a crafted file can share their bytes, or take them from a column's default. */
static bool check_size(Loader *loader)
{
    int64_t file_bytes = MAX(loader->connection.file_bytes, SMALL_FILE_BYTES);
    if (loader->stored_bytes > MAX_TEXT_GROWTH * file_bytes)
        return fail(&loader->error, "it has more rows or text than could fit in it");
    return loader->expanded_bytes <= MAX_EXPANSION * file_bytes ||
           fail(&loader->error, "its commands are impossibly long");
}

/* `values` are the rowid, and then the table's columns. */
static bool read_row(RowReader *reader, int count, sqlite3_value **values)
{
    Loader *loader = reader->loader;
    const Table *table = &TABLES[reader->table];
    memcpy(reader->row, reader->blank_row, table->row_size);
    for (int i = 1; i < count; i++) {
        if (!read_value(loader, values[i], &table->columns[i - 1], reader->row))
            return false;
    }
    loader->stored_bytes += MIN_ROW_BYTES;
    if (!check_size(loader))
        return false;

    /* A torn commit can leave older rows on two pages, or on none, which their rowids show. */
    int64_t rowid = sqlite3_value_int64(values[0]);
    if (reader->has_read_any && rowid <= reader->rowid)
        return loader->may_be_torn || fail(&loader->error, "its rows are out of order");
    loader->lost_rows |= loader->may_be_torn && reader->has_read_any && rowid - 1 != reader->rowid;
    reader->has_read_any = true;
    reader->rowid = rowid;
    return keep_row(reader);
}

static void take_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (!read_row(sqlite3_user_data(context), count, values))
        sqlite3_result_error_code(context, SQLITE_ABORT);
}

/* SQLite hands a function all of a row at once, which is quicker than asking for each column.
 * Returns SQLite's result. */
static int read_rows(Loader *loader, TableId table, const char *filter)
{
    Connection *connection = &loader->connection;
    const char *name = TABLES[table].name;
    g_autoptr(GString) sql = g_string_new("SELECT take_row(_rowid_");
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++)
        g_string_append_printf(
            sql, ", %s", connection_has(connection, name, column->name) ? column->name : "NULL");
    g_string_append_printf(sql, ") FROM %s NOT INDEXED %s", name, filter);

    size_t row_size = TABLES[table].row_size;
    g_autofree void *blank_row = g_malloc(row_size), *row = g_malloc(row_size);
    row_clear(table, blank_row);
    RowReader reader = {.loader = loader,
                        .table = table,
                        .process = table_column(table, "process"),
                        .blank_row = blank_row,
                        .row = row};
    int result = sqlite3_create_function(connection->database, "take_row", -1,
                                         SQLITE_UTF8 | SQLITE_DIRECTONLY, &reader, take_row,
                                         nullptr, nullptr);
    result = result ?: sqlite3_exec(connection->database, sql->str, nullptr, nullptr, nullptr);
    if (table < LIST_COUNT)
        loader->recording->lists[table] = reader.list;
    return connection_check(connection, result);
}

void loader_read_table(Loader *loader, TableId table, const char *filter)
{
    const char *name = TABLES[table].name;
    if (loader->error != nullptr ||
        !connection_check_table(&loader->connection, name, &loader->error))
        return;
    if (!connection_has(&loader->connection, name, nullptr)) {
        if (table == TABLE_PROCESS || table == TABLE_EXEC || table == TABLE_EXIT)
            fail(&loader->error, "it has no %s table", name);
        return;
    }
    int result = read_rows(loader, table, filter);
    if (result == SQLITE_OK || loader->error != nullptr)
        return;
    if (result == SQLITE_INTERRUPT)
        fail(&loader->error, "its pages lead back to each other");
    else
        fail_unless_torn(loader, sqlite3_errstr(result));
    /* A torn root page loses all of a table's rows, but a build has at least its command. */
    if (table == TABLE_PROCESS && loader->recording->process_count == 0) {
        Process command;
        row_clear(TABLE_PROCESS, &command);
        command.id = command.start_ns = 0;
        recording_append(loader->recording, TABLE_PROCESS, &command);
    }
}

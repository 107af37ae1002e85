#include "recording/loader.h"

#include <string.h>

#include "recording/error.h"
#include "recording/schema.h"

Loader loader_new(Recording *recording)
{
    return (Loader){.recording = recording,
                    .indices = g_array_new(false, false, sizeof(uint32_t)),
                    .latest.list = g_string_new(NULL)};
}

void loader_clear(Loader *loader)
{
    sqlite3_close(loader->database);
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

bool read_table(Loader *loader, TableId table, const char *filter, GError **error)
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

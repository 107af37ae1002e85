#include "recording/read/loader.h"

#include <string.h>

#include "base/error.h"
#include "recording/read/btree.h"
#include "recording/read/index_list.h"

enum {
    /* Real command lines come to at most some hundred times the file that shares their text. */
    MAX_EXPANSION = 4000,
    /* A file in a set counts towards that as its path would. */
    USUAL_PATH_BYTES = 64,
    /* A row's length, its rowid, and the pointer to it. */
    MIN_ROW_BYTES = 4,
    /* A torn commit can leave a page in two places. */
    MAX_COPIES = 2,
    /* A smaller file gets the limits of one of this size. */
    SMALL_FILE_BYTES = 1 << 20,
};

typedef struct {
    Loader *loader;
    TableId table;
    RowList list; /* apart from the recording, or two loaders would fight over its cache lines */
    const StoredTable *stored;
    const Column **columns; /* for each stored one; null where it is not known */
    guint column_count;     /* up to the last that is known */
    const Column *process;  /* or null */
    const Column *missing;  /* a required one that is not stored, or null */
    const void *blank_row;
    void *row;
    GArray *indices; /* of the list at hand, and never shrinks */
    int64_t rows_left;
    bool has_read_any;
    int64_t rowid; /* of the latest row */
} RowReader;

/* For damage that a torn commit can cause. Returns false, which ends the table either way. */
static bool fail_unless_torn(Loader *loader, const char *damage)
{
    if (!loader->may_be_torn)
        fail(&loader->error, "%s", damage);
    return false;
}

/* Returns the indices of a list of rowids in a table of `row_count` rows, or null. */
static const uint32_t *read_indices(RowReader *reader, Value list, size_t row_count,
                                    uint32_t *count)
{
    Loader *loader = reader->loader;
    if (reader->indices->len < list.size / 2)
        g_array_set_size(reader->indices, list.size);
    uint32_t *indices = (uint32_t *)reader->indices->data;
    ListResult result = index_list_parse(list.bytes, list.size, row_count, indices, count);
    if (result == LIST_READ)
        return memcpy(arena_allocate(&loader->arena, *count * sizeof *indices), indices,
                      *count * sizeof *indices);
    if (result == LIST_OUT_OF_RANGE)
        fail_unless_torn(loader, "a list refers to text or a file that is missing");
    else
        fail(&loader->error, "a command or a set of files is not a list");
    return nullptr;
}

static bool read_command(RowReader *reader, Value list, Command *command)
{
    Loader *loader = reader->loader;
    const Recording *recording = loader->recording;
    command->fragments = read_indices(reader, list, recording->fragment_count, &command->count);
    if (command->fragments == nullptr)
        return false;
    int64_t length = 0;
    for (uint32_t i = 0; i < command->count; i++)
        length += (int64_t)recording->fragments[command->fragments[i]].length;
    loader->expanded_bytes += length;
    return length <= MAX_COMMAND_BYTES || fail(&loader->error, "its commands are impossibly long");
}

static bool read_files(RowReader *reader, Value list, FileSet *set)
{
    Loader *loader = reader->loader;
    const uint32_t *bounds = set->bounds =
        read_indices(reader, list, loader->recording->file_count, &set->count);
    if (bounds == nullptr)
        return false;
    for (uint32_t i = 0; i < set->count; i += 2) {
        if (i + 1 == set->count || bounds[i + 1] < bounds[i] ||
            (i > 0 && bounds[i] <= bounds[i - 1]))
            return fail(&loader->error, "a set of files is out of order");
        loader->expanded_bytes += (bounds[i + 1] - bounds[i] + INT64_C(1)) * USUAL_PATH_BYTES;
    }
    return true;
}

static const char *keep_text(Loader *loader, Value text)
{
    size_t length = strnlen(text.bytes, text.size);
    if (g_utf8_validate_len(text.bytes, length, nullptr))
        return arena_copy_text(&loader->arena, text.bytes, length);
    g_autofree char *valid = g_utf8_make_valid(text.bytes, (gssize)length);
    return arena_copy_text(&loader->arena, valid, strlen(valid));
}

static bool read_value(RowReader *reader, Value value, const Column *column)
{
    Loader *loader = reader->loader;
    void *row = reader->row;
    if (value.type == VALUE_NULL)
        return !column->is_required || fail(&loader->error, "a %s is missing", column->name);
    bool is_number = column->type == COLUMN_INTEGER || column->type == COLUMN_SHARED;
    if (value.type != (is_number ? VALUE_INTEGER : VALUE_BYTES) || value.number < 0 ||
        value.number > MAX_FIGURE)
        return fail(&loader->error, "%s has an impossible value", column->name);
    if (column->type == COLUMN_INTEGER) {
        COLUMN_IN(row, column, int64_t) = value.number;
        return true;
    }
    if (column->type == COLUMN_COMMAND)
        return read_command(reader, value, &COLUMN_IN(row, column, Command));
    if (column->type == COLUMN_FILES)
        return read_files(reader, value, &COLUMN_IN(row, column, FileSet));
    if (column->type == COLUMN_TEXT) {
        COLUMN_IN(row, column, const char *) = keep_text(loader, value);
        return true;
    }
    if (value.number < 1 || (uint64_t)value.number > loader->recording->fragment_count)
        return fail_unless_torn(loader, "a path refers to text that is missing");
    const Fragment *fragment = &loader->recording->fragments[value.number - 1];
    loader->expanded_bytes += (int64_t)fragment->length;
    COLUMN_IN(row, column, const char *) = fragment->text;
    return true;
}

static bool has_process(Loader *loader, int64_t id)
{
    return (id >= 0 && id < (int64_t)loader->recording->process_count) ||
           fail_unless_torn(loader, "a row belongs to a process that is missing");
}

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

/* Rows of a crafted file can share their bytes. */
static bool check_size(Loader *loader)
{
    int64_t file_bytes = MAX(loader->connection->file_bytes, SMALL_FILE_BYTES);
    if (loader->stored_bytes > MAX_COPIES * file_bytes)
        return fail(&loader->error, "it has more rows or text than could fit in it");
    return loader->expanded_bytes <= MAX_EXPANSION * file_bytes ||
           fail(&loader->error, "its commands are impossibly long");
}

static bool read_values(RowReader *reader, Record record)
{
    memcpy(reader->row, reader->blank_row, TABLES[reader->table].row_size);
    for (guint i = 0; i < reader->column_count; i++) {
        Value value = record_next(&record);
        if (value.type == VALUE_MALFORMED)
            return fail_unless_torn(reader->loader, "a row is malformed");
        if (value.type == VALUE_NULL && (int)i == reader->stored->rowid_column)
            value = (Value){VALUE_INTEGER, .number = record.rowid};
        if (reader->columns[i] != nullptr && !read_value(reader, value, reader->columns[i]))
            return false;
    }
    return reader->missing == nullptr || read_value(reader, (Value){}, reader->missing);
}

static bool take_record(void *data, Record record)
{
    RowReader *reader = data;
    Loader *loader = reader->loader;
    loader->stored_bytes += record.end - record.types + MIN_ROW_BYTES;
    if (!read_values(reader, record) || !check_size(loader))
        return false;

    /* A torn commit can leave older rows on two pages, or on none, which their rowids show. */
    if (reader->has_read_any && record.rowid <= reader->rowid)
        return loader->may_be_torn || fail(&loader->error, "its rows are out of order");
    if (loader->may_be_torn && reader->has_read_any && record.rowid - 1 != reader->rowid)
        loader->lost_rows = true;
    reader->has_read_any = true;
    reader->rowid = record.rowid;
    return keep_row(reader) && --reader->rows_left != 0;
}

static void match_columns(RowReader *reader)
{
    GPtrArray *names = reader->stored->column_names;
    for (const Column *column = TABLES[reader->table].columns; column->name != nullptr; column++) {
        guint place;
        if (g_ptr_array_find_with_equal_func(names, column->name, g_str_equal, &place)) {
            reader->columns[place] = column;
            reader->column_count = MAX(reader->column_count, place + 1);
        } else if (column->is_required) {
            reader->missing = column;
        }
    }
}

static ScanResult read_rows(Loader *loader, TableId table, const StoredTable *stored,
                            int64_t most_rows, bool backwards)
{
    size_t row_size = TABLES[table].row_size;
    g_autofree void *blank_row = g_malloc(row_size), *row = g_malloc(row_size);
    row_clear(table, blank_row);
    g_autofree const Column **columns = g_new0(const Column *, stored->column_names->len);
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    RowReader reader = {.loader = loader,
                        .table = table,
                        .stored = stored,
                        .columns = columns,
                        .process = table_column(table, "process"),
                        .blank_row = blank_row,
                        .row = row,
                        .indices = indices,
                        .rows_left = most_rows};
    match_columns(&reader);
    ScanResult result =
        btree_scan(loader->connection, stored->root_page, backwards, take_record, &reader);
    if (table < LIST_COUNT)
        loader->recording->lists[table] = reader.list;
    return result;
}

static void read_table(Loader *loader, TableId table, int64_t most_rows, bool backwards)
{
    const char *name = TABLES[table].name;
    g_auto(StoredTable) stored = {};
    if (loader->error != nullptr ||
        !connection_find_table(loader->connection, name, &stored, &loader->error))
        return;
    if (stored.column_names == nullptr) {
        if (table == TABLE_PROCESS || table == TABLE_EXEC || table == TABLE_EXIT)
            fail(&loader->error, "it has no %s table", name);
        return;
    }
    ScanResult result = read_rows(loader, table, &stored, most_rows, backwards);
    if (result == SCAN_LOOPS)
        fail(&loader->error, "its pages lead back to each other");
    else if (result == SCAN_MALFORMED)
        fail_unless_torn(loader, "a page is missing or malformed");
    /* A torn root page loses all of a table's rows, but a build has at least its command. */
    if (table == TABLE_PROCESS && result != SCAN_DONE && loader->recording->process_count == 0) {
        Process command;
        row_clear(TABLE_PROCESS, &command);
        command.id = command.start_ns = 0;
        recording_append(loader->recording, TABLE_PROCESS, &command);
    }
}

void loader_read_table(Loader *loader, TableId table)
{
    read_table(loader, table, INT64_MAX, false);
}

void loader_read_first(Loader *loader, TableId table, int64_t most_rows)
{
    read_table(loader, table, MAX(most_rows, 1), false);
}

void loader_read_last(Loader *loader, TableId table)
{
    read_table(loader, table, 1, true);
}

void loader_adopt(Loader *loader, Loader *other)
{
    arena_adopt(&loader->arena, &other->arena);
    loader->lost_rows |= other->lost_rows;
    loader->error = loader->error ?: g_steal_pointer(&other->error);
    g_clear_error(&other->error);
}

#include "recording/write/store.h"

#include "base/decimal.h"
#include "base/error.h"
#include "recording/model/file.h"
#include "recording/write/atomic_commit.h"
#include "recording/write/destination.h"
#include "recording/write/fragments.h"

/* How long the last commit waits for somebody who is reading the recording of a running build. */
enum { READER_TIMEOUT_MS = 20000 };

/* No journal file, because a recording must stand alone: see atomic_commit.h.
 * No sync, because that would stall the build's disk.
 * Freed space is zeroed, so that store_mask_again leaves no other copy of the text. */
static const char SETTINGS[] = "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;"
                               "PRAGMA secure_delete = ON;"
                               "PRAGMA cache_size = -1024; PRAGMA cache_spill = OFF; BEGIN;";

#define PATH_COLUMN                                                              \
    " (SELECT rtrim(text, '/') FROM fragment WHERE rowid = directory) || '/' ||" \
    " (SELECT text FROM fragment WHERE rowid = name) AS path"

static const char VIEWS[] =
    "CREATE VIEW command_line AS SELECT process, time_ns,"
    " (SELECT text FROM fragment WHERE rowid = directory) AS directory,"
    " (SELECT rtrim(replace(group_concat(fragment.text, ''), char(31), ' '))"
    "  FROM json_each(command) CROSS JOIN fragment ON fragment.rowid = json_each.value) AS command"
    " FROM exec;"
    "CREATE VIEW file_access AS SELECT process, time_ns, access, is_declared," PATH_COLUMN
    ", size_bytes, modified_unix_us"
    " FROM file_use CROSS JOIN json_each(files) AS run CROSS JOIN file WHERE run.key % 2 = 0"
    " AND file.rowid BETWEEN run.value AND json_extract(files, '$[' || (run.key + 1) || ']');"
    "CREATE VIEW input_file AS SELECT" PATH_COLUMN ", * FROM input;"
    "CREATE VIEW include_line AS SELECT file.path, key AS position,"
    " (SELECT text FROM fragment WHERE rowid = value) AS line"
    " FROM input_file AS file CROSS JOIN json_each(includes);";

static const char SET_FIGURES[] =
    "UPDATE file SET size_bytes = ?1, modified_unix_us = nullif(max(?2, -1), -1) WHERE rowid = ?3";

struct Store {
    Destination destination; /* all zero for a store in memory */
    sqlite3 *database;
    sqlite3_stmt *inserts[TABLE_COUNT];
    sqlite3_stmt *set_figures;
    Fragments *fragments;
    GError *error;
};

static void check(Store *store, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE || store->error != nullptr)
        return;
    int cause = sqlite3_system_errno(store->database);
    fail(&store->error, "cannot write %s: %s", store->destination.path ?: "to memory",
         result == SQLITE_IOERR && cause != 0 ? g_strerror(cause) : sqlite3_errstr(result));
}

static void execute(Store *store, const char *sql)
{
    if (store->error == nullptr)
        check(store, sqlite3_exec(store->database, sql, nullptr, nullptr, nullptr));
}

static void create_table(Store *store, TableId id)
{
    const Table *table = &TABLES[id];
    g_autoptr(GString) create = g_string_new(nullptr);
    g_string_printf(create, "CREATE TABLE %s (", table->name);
    for (const Column *column = table->columns; column->name != nullptr; column++) {
        bool is_text = column->type != COLUMN_INTEGER && column->type != COLUMN_SHARED;
        const char *next = column[1].name != nullptr ? ", " : ")";
        g_string_append_printf(
            create, "%s %s%s%s", column->name, is_text ? "TEXT" : "INTEGER",
            id == TABLE_PROCESS && column == table->columns ? " PRIMARY KEY" : "", next);
    }
    execute(store, create->str);
}

/* At its first use, since many tables stay empty. */
static void prepare_insert(Store *store, TableId id)
{
    g_autoptr(GString) insert = g_string_new(nullptr);
    g_string_printf(insert, "INSERT INTO %s VALUES (", TABLES[id].name);
    for (const Column *column = TABLES[id].columns; column->name != nullptr; column++)
        g_string_append(insert, column[1].name != nullptr ? "?, " : "?)");
    check(store,
          sqlite3_prepare_v2(store->database, insert->str, -1, &store->inserts[id], nullptr));
}

static void insert_fragment(const char *text, void *store)
{
    store_insert(store, TABLE_FRAGMENT, &(Fragment){.text = text});
}

Store *store_create(const char *path, GError **error)
{
    Destination destination = {};
    if (path != nullptr && !destination_claim(&destination, path, error))
        return nullptr;
    Store *store = g_new0(Store, 1);
    store->destination = destination;
    store->fragments = fragments_new(insert_fragment, store);
    check(store, sqlite3_open_v2(destination.draft ?: ":memory:", &store->database,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr));
    if (store->error == nullptr && path != nullptr)
        atomic_commit_enable(store->database);
    g_autofree char *identity =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d;",
                        RECORDING_APPLICATION_ID, RECORDING_FORMAT_VERSION);
    execute(store, SETTINGS);
    execute(store, identity);
    for (TableId table = 0; table < TABLE_COUNT; table++)
        create_table(store, table);
    execute(store, VIEWS);
    check(store,
          sqlite3_prepare_v2(store->database, SET_FIGURES, -1, &store->set_figures, nullptr));
    store_commit(store);
    if (store->error == nullptr)
        return store;
    store_close(store, error);
    return nullptr;
}

void store_publish(Store *store)
{
    store_commit(store);
    if (store->error == nullptr)
        destination_publish(&store->destination, &store->error);
}

/* In the file, fragments and files go by their rowid, which counts from 1. An empty list is null.
 */
static char *indices_as_json(const uint32_t *indices, uint32_t count)
{
    if (count == 0)
        return nullptr;
    GString *list = g_string_new(nullptr);
    for (uint32_t i = 0; i < count; i++) {
        char number[MAX_DECIMAL_LENGTH + 1], *end = number + sizeof number;
        char *start = decimal_before(end, indices[i] + 1);
        *--start = i == 0 ? '[' : ',';
        g_string_append_len(list, start, end - start);
    }
    return g_string_free(g_string_append_c(list, ']'), false);
}

/* An unknown figure is null. */
static void bind(Store *store, sqlite3_stmt *insert, int place, const Column *column,
                 const void *row)
{
    if (column->type == COLUMN_COMMAND) {
        Command command = COLUMN_IN(row, column, const Command);
        sqlite3_bind_text(insert, place, indices_as_json(command.fragments, command.count), -1,
                          g_free);
    } else if (column->type == COLUMN_FILES) {
        FileSet set = COLUMN_IN(row, column, const FileSet);
        sqlite3_bind_text(insert, place, indices_as_json(set.bounds, set.count), -1, g_free);
    } else if (column->type == COLUMN_TEXT) {
        sqlite3_bind_text(insert, place, COLUMN_IN(row, column, const char *), -1, SQLITE_STATIC);
    } else if (column->type == COLUMN_SHARED) {
        const char *text = COLUMN_IN(row, column, const char *);
        sqlite3_bind_int64(insert, place, fragments_intern(store->fragments, text) + 1);
    } else if (column->type == COLUMN_INTEGER && COLUMN_IN(row, column, const int64_t) >= 0) {
        sqlite3_bind_int64(insert, place, COLUMN_IN(row, column, const int64_t));
    } else {
        sqlite3_bind_null(insert, place);
    }
}

void store_insert(Store *store, TableId table, const void *row)
{
    if (table == TABLE_RUN)
        execute(store, "DELETE FROM run WHERE true");
    if (store->inserts[table] == nullptr)
        prepare_insert(store, table);
    if (store->error != nullptr)
        return;
    sqlite3_stmt *insert = store->inserts[table];
    for (int i = 0; TABLES[table].columns[i].name != nullptr; i++)
        bind(store, insert, i + 1, &TABLES[table].columns[i], row);
    check(store, sqlite3_step(insert));
    sqlite3_reset(insert);
}

void store_set_figures(Store *store, uint32_t index, const RecordedFile *file)
{
    if (store->error != nullptr)
        return;
    sqlite3_bind_int64(store->set_figures, 1, file->size_bytes);
    sqlite3_bind_int64(store->set_figures, 2, file->modified_unix_us);
    sqlite3_bind_int64(store->set_figures, 3, index + 1);
    check(store, sqlite3_step(store->set_figures));
    sqlite3_reset(store->set_figures);
}

Command store_command(Store *store, const GString *text, GArray *indices)
{
    fragments_split(store->fragments, text->str, indices);
    return (Command){(const uint32_t *)indices->data, indices->len};
}

uint32_t store_fragment(Store *store, const char *text)
{
    return fragments_intern(store->fragments, text);
}

void store_mask_again(Store *store, TableId table, const char *column, Secrets *secrets)
{
    if (store->error != nullptr)
        return;
    const char *name = TABLES[table].name;
    g_autofree char *query =
        g_strdup_printf("SELECT rowid, %s FROM %s WHERE %s NOT NULL", column, name, column);
    g_autoptr(GString) text = g_string_new(nullptr);
    sqlite3_stmt *rows = nullptr;
    check(store, sqlite3_prepare_v2(store->database, query, -1, &rows, nullptr));
    while (store->error == nullptr && sqlite3_step(rows) == SQLITE_ROW) {
        g_string_assign(text, (const char *)sqlite3_column_text(rows, 1) ?: "");
        if (!secrets_overwrite_known(secrets, text->str))
            continue;
        /* Unlike an UPDATE, this moves no row, and so leaves no old copy in a page's free space. */
        sqlite3_blob *blob = nullptr;
        check(store, sqlite3_blob_open(store->database, "main", name, column,
                                       sqlite3_column_int64(rows, 0), true, &blob));
        if (blob != nullptr)
            check(store, sqlite3_blob_write(blob, text->str, (int)text->len, 0));
        sqlite3_blob_close(blob);
    }
    check(store, sqlite3_finalize(rows));
}

void store_commit(Store *store)
{
    if (store->error != nullptr)
        return;
    /* While a reader holds the file, the rows stay in the open transaction for next time. */
    int result = sqlite3_exec(store->database, "COMMIT; BEGIN", nullptr, nullptr, nullptr);
    if (result != SQLITE_BUSY)
        check(store, result);
}

bool store_close(Store *store, GError **error)
{
    sqlite3_busy_timeout(store->database, READER_TIMEOUT_MS);
    execute(store, "COMMIT");
    for (TableId table = 0; table < TABLE_COUNT; table++)
        sqlite3_finalize(store->inserts[table]);
    sqlite3_finalize(store->set_figures);
    sqlite3_close(store->database);
    if (store->destination.path != nullptr)
        destination_release(&store->destination, store->error == nullptr ? &store->error : nullptr);
    fragments_free(store->fragments);
    bool written = store->error == nullptr;
    if (!written)
        g_propagate_error(error, store->error);
    g_free(store);
    return written;
}

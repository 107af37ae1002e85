/* The loader, and every subcommand on whatever it lets through. SQLite rejects most changes to a
 * file's bytes, so most mutations here change its rows. */
#include <sqlite3.h>
#include <string.h>

#include "cli/commands.h"
#include "recording/model/schema.h"
#include "recording/read/load.h"
#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* In these, @ is a column and # its table. */
static const char *const VALUES[] = {
    "NULL",      "0",     "1",        "2",        "@ + 1",   "@ - 1",
    "@ * 2",     "@ / 2", "@ * 1000", "@ / 1000", "1 << 31", "(1 << 32) + 1",
    "1 << 44",   "''",    "1 << 54",  "'[1]'",    "rowid",   "(1 << 60) - 1",
    "rowid - 1", "'/'",   "1 << 59",  "x'80ff'",  "65536",   "(SELECT max(@) FROM #)",
};
static const char *const ROWS[] = {"rowid = ?1 % (SELECT max(rowid) + 1 FROM #)", "true",
                                   "rowid > ?1 % (SELECT max(rowid) + 1 FROM #)",
                                   "rowid % 2 = ?1 % 2"};

#define PICK(random, array) array[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

static const Column *pick_column(GRand *random, const Table *table)
{
    int count = 0;
    while (table->columns[count].name != nullptr)
        count++;
    return &table->columns[g_rand_int_range(random, 0, count)];
}

static void mutate_text(sqlite3_context *context, int, sqlite3_value **values)
{
    char text[256];
    g_strlcpy(text, (const char *)sqlite3_value_text(values[0]) ?: "", sizeof text);
    size_t size = LLVMFuzzerMutate((uint8_t *)text, strlen(text), sizeof text);
    sqlite3_result_text(context, text, (int)size, SQLITE_TRANSIENT);
}

static void mutate_rows(sqlite3 *database, GRand *random)
{
    const Table *table = &PICK(random, TABLES);
    const Column *column = pick_column(random, table);
    bool is_text = column->type == COLUMN_TEXT || column->type == COLUMN_COMMAND;
    const char *value = is_text && g_rand_boolean(random) ? "mutate(@)" : PICK(random, VALUES);
    g_autoptr(GString) sql = g_string_new(nullptr);
    int kind = g_rand_int_range(random, 0, 16);
    if (kind == 0)
        g_string_printf(sql, "DELETE FROM # WHERE %s", PICK(random, ROWS));
    else if (kind == 1)
        g_string_printf(sql, "INSERT INTO # SELECT * FROM # WHERE %s", ROWS[0]);
    else
        g_string_printf(sql, "UPDATE # SET @ = %s WHERE %s", value, PICK(random, ROWS));
    g_string_replace(sql, "@", column->name, 0);
    g_string_replace(sql, "#", table->name, 0);

    sqlite3_stmt *statement = nullptr;
    if (sqlite3_prepare_v2(database, sql->str, -1, &statement, nullptr) != SQLITE_OK)
        return;
    sqlite3_bind_int(statement, 1, g_rand_int_range(random, 0, G_MAXINT32));
    sqlite3_step(statement);
    sqlite3_finalize(statement);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    enum { BYTES_ONE_TIME_IN = 16, MAX_CHANGES = 4 };
    if (seed % BYTES_ONE_TIME_IN == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    sqlite3 *database;
    sqlite3_open(":memory:", &database);
    sqlite3_create_function(database, "mutate", 1, SQLITE_UTF8, nullptr, mutate_text, nullptr,
                            nullptr);
    sqlite3_deserialize(database, "main", data, (int64_t)size, (int64_t)max_size, 0);
    for (int left = g_rand_int_range(random, 0, MAX_CHANGES); left >= 0; left--)
        mutate_rows(database, random);
    sqlite3_int64 new_size = 0;
    sqlite3_serialize(database, "main", &new_size, SQLITE_SERIALIZE_NOCOPY);
    sqlite3_close(database);
    return new_size > 0 ? (size_t)new_size : size;
}

static void run(const char *line, const char *path)
{
    g_autoptr(GString) text = g_string_new(line);
    g_string_replace(text, "FILE", path, 0);
    g_string_replace(text, "SEED", FUZZ_RECORDING, 0);
    g_auto(GStrv) words = g_strsplit(text->str, " ", -1);
    int status = subcommand_run(subcommand_find(words[0]), (int)g_strv_length(words), words);
    g_assert_cmpint(status, <=, EXIT_BAD_INPUT);
}

static const char *const RUNS[] = {
    "report FILE --all --helpers",
    "report FILE SEED",
    "headers FILE --all",
    "headers FILE --format json",
    "why FILE --baseline SEED",
    "why SEED --baseline FILE --format json",
    "predict FILE",
    "predict FILE --cpus 3 --jobs 8 --memory 64M --format json",
    "predict SEED --host FILE",
    "compare FILE SEED",
    "compare SEED FILE --format json",
    "compare FILE FILE SEED",
    "check FILE --budget tests/fuzz/seeds/config/budget.yml --baseline SEED",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    g_autoptr(Recording) header = recording_open_header(path, nullptr);
    Recording *recording = recording_open(path, nullptr);
    if (recording == nullptr)
        return 0;
    fuzz_report(recording);
    for (size_t i = 0; i < G_N_ELEMENTS(RUNS); i++)
        run(RUNS[i], path);
    return 0;
}

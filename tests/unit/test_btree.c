/* What SQLite wrote is read back without it. */
#include "recording/read/btree.h"

#include <unistd.h>

#include "recording/read/index_list.h"
#include "tests/unit/unit.h"

/* Their texts have every length from none to several small pages. */
enum { ROW_COUNT = 2000 };

/* Of either sign, and of every size in which SQLite stores one. */
static int64_t number_of(int64_t rowid)
{
    return (INT64_MAX >> rowid % 64) * (rowid % 3 == 0 ? -1 : 1);
}

static char *make_database(int page_bytes)
{
    char *path = nullptr;
    close(g_file_open_tmp(nullptr, &path, nullptr));
    g_autofree char *sql = g_strdup_printf(
        "PRAGMA page_size = %d; PRAGMA synchronous = OFF; PRAGMA user_version = 1;"
        "CREATE TABLE t (id INTEGER PRIMARY KEY, Number, text, real);"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT %d) INSERT INTO t"
        " SELECT i, (0x7fffffffffffffff >> (i %% 64)) * iif(i %% 3, 1, -1),"
        " printf('%%0*d', i, i), 0.5 FROM n; ALTER TABLE t ADD later",
        page_bytes, ROW_COUNT);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
    return path;
}

typedef struct {
    int64_t rowid; /* that is expected next */
    int step;
} Expected;

static bool check_record(void *data, Record record)
{
    Expected *expected = data;
    assert_int_equal(record.rowid, expected->rowid);
    expected->rowid += expected->step;
    assert_int_equal(record_next(&record).type, VALUE_NULL);
    assert_int_equal(record_next(&record).number, number_of(record.rowid));
    g_autofree char *text = g_strdup_printf("%0*d", (int)record.rowid, (int)record.rowid);
    Value value = record_next(&record);
    assert_int_equal(value.size, strlen(text));
    assert_memory_equal(value.bytes, text, value.size);
    assert_int_equal(record_next(&record).type, VALUE_REAL);
    assert_int_equal(record_next(&record).type, VALUE_NULL);
    return true;
}

static void read_back(int page_bytes)
{
    g_autofree char *path = make_database(page_bytes);
    g_auto(Connection) connection = {};
    g_auto(StoredTable) table = {};
    assert_true(connection_open(&connection, path, false, nullptr));
    assert_true(connection_find_table(&connection, "t", &table, nullptr));
    assert_string_equal(table.column_names->pdata[1], "number");
    assert_int_equal(table.rowid_column, 0);
    Expected rising = {1, +1}, falling = {ROW_COUNT, -1};
    assert_int_equal(btree_scan(&connection, table.root_page, false, check_record, &rising),
                     SCAN_DONE);
    assert_int_equal(btree_scan(&connection, table.root_page, true, check_record, &falling),
                     SCAN_DONE);
    assert_int_equal(rising.rowid, ROW_COUNT + 1);
    assert_int_equal(falling.rowid, 0);
    unlink(path);
}

TEST(rows_come_back_in_either_order_from_pages_of_any_size)
{
    read_back(512);
    read_back(4096);
    read_back(65536);
}

static ListResult parse(const char *text, size_t row_count, uint32_t *indices, uint32_t *count)
{
    char padded[128];
    memset(padded, '7', sizeof padded);
    memcpy(padded, text, strlen(text)); // NOLINT(bugprone-not-null-terminated-result)
    return index_list_parse(padded, strlen(text), row_count, indices, count);
}

TEST(a_list_may_have_rowids_of_any_length)
{
    static const uint32_t WANTED[] = {0, 89, 1234566, 12345677, 123456788, 4294967294};
    uint32_t indices[64], count = 0;
    assert_int_equal(
        parse("[1,90,1234567,12345678,123456789,4294967295]", UINT32_MAX, indices, &count),
        LIST_READ);
    assert_int_equal(count, G_N_ELEMENTS(WANTED));
    assert_memory_equal(indices, WANTED, sizeof WANTED);
}

TEST(a_list_with_anything_but_rowids_of_the_table_is_refused)
{
    static const char *const LISTS[] = {"",
                                        "[",
                                        "[]",
                                        "[1",
                                        "1]",
                                        "[1,]",
                                        "[1]2]",
                                        "[1, 2]",
                                        "[-1]",
                                        "[0]",
                                        "[10]",
                                        "[1:]",
                                        "[18446744073709551617]"};
    uint32_t indices[64], count;
    for (size_t i = 0; i < G_N_ELEMENTS(LISTS); i++)
        assert_int_not_equal(parse(LISTS[i], 9, indices, &count), LIST_READ);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_in_either_order_from_pages_of_any_size),
        cmocka_unit_test(a_list_may_have_rowids_of_any_length),
        cmocka_unit_test(a_list_with_anything_but_rowids_of_the_table_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

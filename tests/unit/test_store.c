#include "recording/write/store.h"

#include <sqlite3.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/read/load.h"
#include "tests/unit/unit.h"

/* A recording that is looked at before each write to it, as a crash would leave it. */
static struct Crash {
    int copy; /* or 0, while nothing is looked at */
    bool log_is_lost;
    int64_t committed;
    int64_t inserted;
    int cuts;
    int cuts_that_lost_rows;
    size_t text_bytes;
} crash;

static char *command_of(int64_t process)
{
    return g_strdup_printf("%0*d\x1f", (int)crash.text_bytes, (int)process);
}

static void assert_rows_are_whole(const Recording *recording)
{
    for (size_t i = 0; i < recording->exec_count; i++) {
        const Exec *exec = &recording->execs[i];
        assert_true(i == 0 || exec->process > exec[-1].process);
        assert_int_equal(exec->command.count, 1);
        const Fragment *text = &recording->fragments[exec->command.fragments[0]];
        assert_int_equal(text->length, crash.text_bytes + 1);
        assert_int_equal(strtol(text->text, nullptr, 10), exec->process);
    }
}

/* `fd` is the recording's own: closing another would drop SQLite's locks. */
static void open_as_it_stands(int fd)
{
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    off_t size = status.st_size - (crash.log_is_lost ? status.st_size % 4096 : 0);
    assert_int_equal(ftruncate(crash.copy, size), 0);
    assert_int_equal(lseek(crash.copy, 0, SEEK_SET), 0);
    assert_int_equal(sendfile(crash.copy, fd, &(off_t){}, size), size);

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", crash.copy);
    g_autoptr(GError) error = nullptr;
    g_autoptr(Recording) recording = recording_open(path, &error);
    crash.cuts++;
    assert_string_equal(error != nullptr ? error->message : "", "");
    assert_rows_are_whole(recording);
    int64_t count = (int64_t)recording->exec_count;
    if (crash.log_is_lost && count < crash.committed) {
        assert_int_equal(recording->blind_spot_count, 1);
        crash.cuts_that_lost_rows++;
    } else if (!crash.log_is_lost) {
        assert_true(count == crash.committed || count == crash.inserted);
        assert_int_equal(recording->process_count, count);
        assert_int_equal(recording->processes[count - 1].wait_status, 0);
        assert_int_equal(recording->run.lost_events, count);
    }
}

static ssize_t look_and_write(int fd, const void *data, size_t size, off_t offset)
{
    /* Half of a long write may arrive too. SQLite then writes the rest. */
    size_t part = size > 4096 ? size / 2 : size;
    if (crash.copy != 0)
        open_as_it_stands(fd);
    return pwrite(fd, data, part, offset);
}

static int look_and_truncate(int fd, off_t size)
{
    if (crash.copy != 0)
        open_as_it_stands(fd);
    return ftruncate(fd, size);
}

static void commit_processes(Store *store, Run *run, int count)
{
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    for (; count > 0; count--) {
        int64_t id = crash.inserted++;
        g_autofree char *words = command_of(id);
        g_autoptr(GString) text = g_string_new(words);
        Process process = {.id = id, .parent = id - 1, .pid = id, .start_ns = id, .end_ns = id};
        store_insert(store, TABLE_PROCESS, &process);
        store_insert(store, TABLE_EXEC,
                     &(Exec){.process = id,
                             .time_ns = id,
                             .directory = "/src",
                             .command = store_command(store, text, indices)});
        store_insert(store, TABLE_EXIT, &process);
    }
    run->lost_events = crash.inserted;
    store_insert(store, TABLE_RUN, run);
    store_commit(store);
    crash.committed = crash.inserted;
}

/* Commits of up to `most_rows` are cut from the first of `rows` until the last. */
static void cut_at_every_write(size_t text_bytes, int most_rows, const int rows[2],
                               bool log_is_lost)
{
    g_autofree char *path = nullptr, *copy_path = nullptr;
    close(g_file_open_tmp(nullptr, &path, nullptr));
    int copy = g_file_open_tmp(nullptr, &copy_path, nullptr);
    crash = (struct Crash){.text_bytes = text_bytes, .log_is_lost = log_is_lost};
    sqlite3_vfs *vfs = sqlite3_vfs_find(nullptr);
    vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)look_and_write);
    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)look_and_write);
    vfs->xSetSystemCall(vfs, "ftruncate", (sqlite3_syscall_ptr)look_and_truncate);

    Store *store = store_create(path, nullptr);
    Run run;
    row_clear(TABLE_RUN, &run);
    g_autoptr(GString) make = g_string_new("make");
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    run.command = store_command(store, make, indices);
    commit_processes(store, &run, rows[0]);
    store_publish(store);

    crash.copy = copy;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    while (crash.inserted < rows[1])
        commit_processes(store, &run, g_rand_int_range(random, 1, most_rows));
    crash.copy = 0;
    assert_true(store_close(store, nullptr));
    assert_true(crash.cuts > 50);
    close(copy);
    unlink(copy_path);
    unlink(path);
}

/* Rows of this size take a page each, so some 450 fill an interior page. The first split of one
 * moves no older row. The next, at about 900, does. */
enum { PAGE_OF_TEXT_BYTES = 2100 };
static const int AROUND_THE_SPLIT[] = {860, 1060};

TEST(a_crash_while_tables_outgrow_their_roots_keeps_whole_commits)
{
    cut_at_every_write(8, 300, (int[]){1, 1000}, false);
}

TEST(a_crash_while_interior_pages_are_rebalanced_keeps_whole_commits)
{
    cut_at_every_write(PAGE_OF_TEXT_BYTES, 100, AROUND_THE_SPLIT, false);
}

/* As a crash of the host can leave it, and as version 0.1.0 did. */
TEST(a_torn_commit_without_its_log_gives_whole_rows_and_reports_the_loss)
{
    cut_at_every_write(PAGE_OF_TEXT_BYTES, 100, AROUND_THE_SPLIT, true);
    assert_true(crash.cuts_that_lost_rows > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_while_tables_outgrow_their_roots_keeps_whole_commits),
        cmocka_unit_test(a_crash_while_interior_pages_are_rebalanced_keeps_whole_commits),
        cmocka_unit_test(a_torn_commit_without_its_log_gives_whole_rows_and_reports_the_loss),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

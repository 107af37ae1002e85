#include "recording/store.h"

#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recording/load.h"
#include "tests/unit/unit.h"

/* Enough for the tables to outgrow their root pages, which is when most is at stake. */
enum { ROWS_PER_COMMIT = 200, COMMITS = 4 };

static int writes_left;

static ssize_t write_or_die(int fd, const void *data, size_t size, off_t offset)
{
    if (writes_left-- == 0)
        raise(SIGKILL);
    return pwrite(fd, data, size, offset);
}

static void commit_processes(Store *store, int64_t first)
{
    for (int64_t id = first; id < first + ROWS_PER_COMMIT; id++) {
        g_autofree char *directory = g_strdup_printf("/src/%d", (int)id);
        Process process = {.id = id, .parent = id - 1, .pid = id, .start_ns = id, .end_ns = id};
        store_insert(store, TABLE_PROCESS, &process);
        store_insert(store, TABLE_EXEC,
                     &(Exec){.process = id, .time_ns = id, .directory = directory});
        store_insert(store, TABLE_EXIT, &process);
    }
    store_commit(store);
}

/* Tells `progress` of each commit that is whole. */
static void record_until_killed(const char *path, int writes, int progress)
{
    Store *store = store_create(path, NULL);
    Run run;
    row_clear(TABLE_RUN, &run);
    run.command =
        store_command(store, g_string_new("make"), g_array_new(false, false, sizeof(uint32_t)));
    store_set_run(store, &run);
    commit_processes(store, 0);
    store_publish(store);

    writes_left = writes;
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)write_or_die);
    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)write_or_die);
    for (int commit = 1; commit < COMMITS && write(progress, "", 1) == 1; commit++)
        commit_processes(store, commit * ROWS_PER_COMMIT);
    _exit(0);
}

TEST(a_crash_at_any_write_loses_no_earlier_commit)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    int writes = 0;
    for (int status = SIGKILL; status != 0; writes++) {
        int progress[2];
        assert_int_equal(pipe(progress), 0);
        if (fork() == 0)
            record_until_killed(path, writes, progress[1]);
        close(progress[1]);
        assert_true(wait(&status) > 0 && (status == 0 || status == SIGKILL));
        ssize_t committed = ROWS_PER_COMMIT * read(progress[0], (char[COMMITS]){0}, COMMITS);
        close(progress[0]);

        g_autoptr(GError) error = NULL;
        g_autoptr(Recording) recording = recording_open(path, &error);
        assert_string_equal(error != NULL ? error->message : "", "");
        assert_in_range(recording->process_count, committed, committed + ROWS_PER_COMMIT);
        assert_in_range(recording->exec_count, committed, committed + ROWS_PER_COMMIT);
        assert_int_equal(recording->processes[committed - 1].wait_status, 0);
    }
    assert_true(writes > 5 * COMMITS);
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_at_any_write_loses_no_earlier_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Which files a recording keeps, and how. */
#include "tests/unit/unit.h"

#include <unistd.h>

#include "recording/read/join.h"
#include "recording/read/load.h"
#include "recording/write/recorder.h"

typedef struct {
    FileAccess access;
    bool by_toolchain;
    const char *paths; /* blank-separated */
} Use;

/* A build of one process, which made these uses. They end with one that has no paths. */
static Recording *record(const Use *uses)
{
    g_autofree char *path = nullptr;
    close(g_file_open_tmp(nullptr, &path, nullptr));
    Recorder *recorder = recorder_create(path, nullptr);
    Run run = {.directory = "/src", .files = FILES_ALL, .wall_ns = 1000};
    recorder_begin(recorder, &run, (char *[]){"make", nullptr});
    recorder_publish(recorder);
    recorder_add(recorder, TABLE_PROCESS, &(Process){.parent = NONE});
    for (; uses->paths != nullptr; uses++) {
        g_autoptr(GString) files = g_string_new(nullptr);
        g_auto(GStrv) paths = g_strsplit(uses->paths, " ", -1);
        for (char **each = paths; *each != nullptr; each++)
            raw_files_append(files, *each, 12, UNKNOWN);
        recorder_files(recorder, &(RawFiles){.access = uses->access,
                                             .is_declared = true,
                                             .by_toolchain = uses->by_toolchain,
                                             .files = {files->str, files->len}});
    }
    assert_true(recorder_close(recorder, &run, nullptr));
    Recording *recording = recording_open(path, nullptr);
    unlink(path);
    assert_non_null(recording);
    return recording;
}

static void assert_use(const Recording *recording, size_t index, const char *paths)
{
    assert_in_range(index, 0, recording->file_use_count - 1);
    FileSet set = recording->file_uses[index].files;
    g_autoptr(GString) found = g_string_new(nullptr);
    for (uint32_t run = 0; run < set.count; run += 2) {
        for (uint32_t i = set.bounds[run]; i <= set.bounds[run + 1]; i++)
            g_string_append_printf(found, "%s/%s ", recording->files[i].directory,
                                   recording->files[i].name);
    }
    assert_string_equal(g_strchomp(found->str), paths);
}

TEST(each_file_is_stored_once_and_sets_are_runs)
{
    g_autoptr(Recording) recording =
        record((Use[]){{ACCESS_READ, true, "/i/a.h /i/b.h /i/c.h /i/d.h /i/a.h"},
                       {ACCESS_READ, true, "/i/d.h /i/a.h /i/b.h"},
                       {}});
    assert_int_equal(recording->file_count, 4);
    assert_int_equal(recording->files[0].size_bytes, 12);
    assert_int_equal(recording->files[0].modified_unix_us, UNKNOWN);
    assert_int_equal(recording->file_uses[0].files.count, 2);
    assert_use(recording, 1, "/i/a.h /i/b.h /i/d.h");
}

TEST(other_programs_keep_only_what_the_build_wrote)
{
    g_autoptr(Recording) recording =
        record((Use[]){{ACCESS_READ, false, "/home/me/.ssh/id_rsa"},
                       {ACCESS_WROTE, false, "/src/gen.txt"},
                       {ACCESS_READ, false, "/src/gen.txt /home/me/.netrc"},
                       {}});
    assert_int_equal(recording->file_count, 1);
    assert_int_equal(recording->file_use_count, 2);
    assert_use(recording, 1, "/src/gen.txt");
}

TEST(no_list_of_prerequisites_follows_the_loss_of_a_maker)
{
    g_autofree char *too_long = g_strnfill(4 << 20, '/');
    g_autoptr(Recording) recording = record((Use[]){{ACCESS_NEEDED, false, "/src/before"},
                                                    {ACCESS_WROTE, false, too_long},
                                                    {ACCESS_NEEDED, false, "/src/after"},
                                                    {}});
    assert_int_equal(recording->run.lost_file_events, 2);
    assert_int_equal(recording->file_use_count, 1);
    assert_use(recording, 0, "/src/before");
}

TEST(paths_are_masked_like_arguments)
{
    g_setenv("API_TOKEN", "Zk3vQ9xT7bLm2RwY", true);
    g_autoptr(Recording) recording =
        record((Use[]){{ACCESS_WROTE, false, "/tmp/Zk3vQ9xT7bLm2RwY/a"}, {}});
    assert_use(recording, 0, "/tmp/***/a");
}

TEST(joined_steps_keep_their_own_files)
{
    Recording *steps[] = {record((Use[]){{ACCESS_WROTE, false, "/src/a /src/b"}, {}}),
                          record((Use[]){{ACCESS_WROTE, false, "/src/c"}, {}})};
    g_autoptr(Recording) joined = recording_join(steps, 2, nullptr);
    assert_use(joined, 1, "/src/c");
    assert_int_equal(joined->file_uses[1].process, 2);
    assert_string_equal(joined->run.files, FILES_ALL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_file_is_stored_once_and_sets_are_runs),
        cmocka_unit_test(other_programs_keep_only_what_the_build_wrote),
        cmocka_unit_test(no_list_of_prerequisites_follows_the_loss_of_a_maker),
        cmocka_unit_test(paths_are_masked_like_arguments),
        cmocka_unit_test(joined_steps_keep_their_own_files),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

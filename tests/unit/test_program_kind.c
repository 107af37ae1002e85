/* What the tracer makes of real programs, on an architecture that cannot restart their calls. */
#include "collectors/ptrace/program_kind.h"

#include <signal.h>
#include <sys/wait.h>

#include "tests/unit/unit.h"

static ProgramKind kind_of(char **argv, bool calls_can_be_restarted)
{
    pid_t pid;
    if (!g_spawn_async(nullptr, argv, nullptr, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                       nullptr, nullptr, &pid, nullptr))
        skip();
    /* Stopped, so that it cannot end before it has been looked at. */
    kill(pid, SIGSTOP);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    ProgramCache cache = {files, calls_can_be_restarted};
    ProgramKind kind =
        program_kind(&cache, pid, &(RawExec){.arguments = {"", 1}, .environment = {"", 1}});
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    return kind;
}

TEST(a_program_that_waits_in_epoll_is_let_go_only_where_calls_cannot_be_restarted)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    g_autofree char *folder = g_path_get_dirname(self);
    g_autofree char *doze = g_build_filename(folder, "../programs/doze", nullptr);
    char *argv[] = {doze, "0", "handle", nullptr};
    assert_int_equal(kind_of(argv, false), PROGRAM_INTERRUPTIBLE);
    assert_int_equal(kind_of(argv, true), PROGRAM_UNKNOWN);
}

TEST(programs_that_repeat_their_calls_stay_traced)
{
    char *python[] = {"/usr/bin/python3", "-Sc", "import time; time.sleep(600)", nullptr};
    assert_int_equal(kind_of(python, false), PROGRAM_UNKNOWN);
    assert_int_equal(kind_of((char *[]){"sh", "-c", "while :; do :; done", nullptr}, false),
                     PROGRAM_PLAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_program_that_waits_in_epoll_is_let_go_only_where_calls_cannot_be_restarted),
        cmocka_unit_test(programs_that_repeat_their_calls_stay_traced),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

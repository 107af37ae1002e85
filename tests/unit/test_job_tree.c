/* Which processes begin a job, and which jobs may be stopped. Pipes are in test_govern.py. */
#include "wrapper/governor/job_tree.h"

#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "collectors/files/own_mounts.h"
#include "scheduling/policy.h"
#include "tests/unit/unit.h"

/* Beyond any real pid, so that /proc shows no pipe. */
enum { COMMAND_PID = 5000000 };

static JobTree tree;
static pid_t last_pid;

static void do_nothing(void *, Member *)
{
}

static Member *exec(Member *member, const char *command)
{
    g_auto(GStrv) argv = nullptr;
    assert_true(g_shell_parse_argv(command, nullptr, &argv, nullptr));
    g_autoptr(GString) text = g_string_new(nullptr);
    for (char **word = argv; *word != nullptr; word++)
        g_string_append_len(text, *word, (gssize)strlen(*word) + 1);
    job_tree_exec(&tree, member, &(RawExec){.arguments = {text->str, text->len}});
    return member;
}

static Member *fork_of(const Member *parent)
{
    return job_tree_fork(&tree, parent->pid, ++last_pid);
}

static Member *start(const Member *parent, const char *command)
{
    return exec(fork_of(parent), command);
}

static Member *command(const char *words)
{
    return exec(job_tree_find(&tree, COMMAND_PID), words);
}

static bool may_be_held(const Member *member)
{
    return member->job != nullptr && member->job->members.head->data == member &&
           member->job->status.may_hold;
}

static bool may_be_paused(const Member *member)
{
    return member->job != nullptr && member->job->status.may_pause;
}

static int set_up(void **)
{
    assert_int_equal(chdir(g_get_tmp_dir()), 0);
    tree = (JobTree){.plan = plan_new(), .on_leaving = do_nothing};
    job_tree_init(&tree, last_pid = COMMAND_PID);
    g_ptr_array_set_free_func(tree.new_jobs, g_free);
    return 0;
}

static int tear_down(void **)
{
    job_tree_clear(&tree);
    plan_free((Plan *)tree.plan);
    return 0;
}

TEST(a_job_holds_all_that_it_starts)
{
    Member *make = command("make -j8"), *shell = start(make, "sh -c 'gcc -pipe -c a.c'");
    Member *gcc = start(shell, "gcc -pipe -c a.c");
    start(gcc, "cc1 a.c");
    assert_true(may_be_held(shell));
    assert_ptr_equal(start(gcc, "as")->job, shell->job);
    assert_true(may_be_held(start(make, "./unknown")));
    assert_false(may_be_held(start(make, "mkdir out")));
}

TEST(an_unknown_job_ranks_by_the_size_of_its_source)
{
    g_autofree char *name = nullptr;
    g_auto(Fd) fd = g_file_open_tmp("XXXXXX.c", &name, nullptr);
    assert_int_equal(ftruncate(fd, 5000), 0);
    bool is_visible = own_mounts_stat(tree.top, name, &(struct statx){});
    g_autofree char *compile = g_strconcat("cc -c ", name, nullptr);
    Member *make = command("make -j8"), *small = start(make, "cc -c /absent.c");
    const GovernedJob *large = &start(make, compile)->job->status;
    unlink(name);
    if (!is_visible)
        skip();
    assert_int_equal(large->source_bytes, 5000);
    Resources resources = {.memory_bytes = 1 << 30, .cores = 2};
    assert_true(policy_rank(large, resources) > policy_rank(&small->job->status, resources));
}

TEST(drivers_are_in_no_job)
{
    Member *make = command("make -j8"), *shell = start(make, "sh -c 'cd sub && make'");
    assert_null(shell->job);
    assert_true(may_be_held(start(start(shell, "make"), "cc -c a.c")));
    assert_null(start(make, "cmake --build b")->job);

    Member *script = start(make, "sh build.sh");
    assert_true(may_be_held(script));
    Member *ninja = start(script, "ninja");
    assert_null(script->job);
    assert_null(ninja->job);
    assert_true(may_be_held(start(ninja, "sh -c 'cc -c b.c'")));
    assert_true(may_be_held(exec(start(make, "sh -c 'cd go && cc -c a.c'"), "cc -c a.c")));
}

TEST(a_script_is_a_driver_once_it_runs_two_programs_at_once)
{
    Member *script = start(command("make"), "sh build.sh");
    start(fork_of(script), "sleep 1");
    Member *first = start(fork_of(script), "cc -c a.c");
    assert_ptr_equal(first->job, script->job);
    Member *second = start(fork_of(script), "cc -c b.c");
    assert_null(script->job);
    assert_true(may_be_paused(first) && may_be_held(second));
    assert_false(second->job->status.keeps_core);
}

TEST(the_steps_of_a_serial_script_wait_for_no_core)
{
    assert_true(start(command("sh configure"), "cc conftest.c")->job->status.keeps_core);
}

TEST(tests_are_never_stopped_but_their_build_is)
{
    Member *script = command("sh ci.sh"), *ctest = start(script, "ctest -j8");
    assert_false(may_be_held(ctest) || may_be_paused(ctest));
    Member *compile = start(start(ctest, "make -j2"), "cc -c a.c");
    assert_false(may_be_held(compile) || may_be_paused(compile));

    Member *cargo = start(script, "cargo test"), *test = start(cargo, "target/debug/unit-1f");
    assert_true(may_be_held(start(cargo, "rustc src/lib.rs")));
    assert_false(may_be_held(test) || may_be_paused(test));
    assert_false(may_be_held(start(test, "rustc case.rs")));
}

TEST(a_timer_or_a_daemon_is_never_paused)
{
    Member *make = command("make -j8"), *timed = start(make, "timeout 5 ./slow");
    Member *client = start(make, "sccache cc -c a.c"), *shell = start(make, "sh serve.sh");
    assert_true(may_be_held(timed) && may_be_held(client));
    assert_false(may_be_paused(timed) || may_be_paused(start(client, "sccache")));

    Member *server = start(shell, "./server");
    job_tree_remove(&tree, shell);
    assert_null(server->job);
    start(server, "cc -c a.c");
    assert_null(start(server, "cc -c b.c")->job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_job_holds_all_that_it_starts, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_unknown_job_ranks_by_the_size_of_its_source, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(drivers_are_in_no_job, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_script_is_a_driver_once_it_runs_two_programs_at_once,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_steps_of_a_serial_script_wait_for_no_core, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(tests_are_never_stopped_but_their_build_is, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_timer_or_a_daemon_is_never_paused, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

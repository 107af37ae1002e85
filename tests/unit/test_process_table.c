/* The table of live processes and the readers of /proc, on real processes. */
#include "collectors/process_table.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/proc/usage.h"
#include "tests/unit/unit.h"

constexpr int64_t BURN_NS = 30 * NS_PER_MS;

static Recorder *recorder;
static ProcessTable *table;
static LiveProcess child;

/* The child starts well after the build, uses some CPU time, and stops. */
static int start_child(void **)
{
    Run run;
    row_clear(TABLE_RUN, &run);
    run.directory = "/";
    recorder = recorder_create(nullptr, nullptr);
    table = process_table_new(recorder);
    recorder_begin(recorder, &run, (char *[]){"build", nullptr});
    g_usleep(3 * proc_tick_ns() / NS_PER_US);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_NAME, "a) Z 1 (b\n");
        while (clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) < BURN_NS)
            continue;
        raise(SIGSTOP);
        _exit(0);
    }
    waitpid(pid, nullptr, WUNTRACED);
    child = process_table_add(table, NONE, pid, recorder_now_ns(recorder));
    return 0;
}

static void kill_child(int wait_options)
{
    kill(child.pid, SIGKILL);
    waitid(P_PID, child.pid, &(siginfo_t){}, WEXITED | wait_options);
}

static int clean_up(void **)
{
    if (waitpid(child.pid, nullptr, WNOHANG) == 0)
        kill_child(0);
    process_table_free(table);
    recorder_close(recorder, nullptr, nullptr);
    return 0;
}

TEST(a_name_cannot_pass_for_the_fields_after_it)
{
    ProcStat stat = process_table_read_stat(table, &child);
    assert_string_equal(stat.name, "a) Z 1 (b\n");
    assert_int_equal(stat.state, 'T');
    assert_int_equal(stat.parent, getpid());
    assert_int_equal(stat.thread_count, 1);
    assert_true(stat.is_running && !stat.has_execed);
}

TEST(a_survivor_is_charged_its_use_so_far)
{
    process_table_end_survivors(table);
    assert_int_equal(process_table_ended_usage(table).cpu_ns, process_cpu_ns(child.pid));
    assert_int_equal(process_table_find(table, child.pid).id, NONE);
}

TEST(a_survivor_that_ends_unseen_keeps_what_was_measured)
{
    assert_true(process_table_measure_survivor(table, &child));
    kill_child(0);
    process_table_end_survivors(table);
    assert_in_range(process_table_ended_usage(table).cpu_ns, BURN_NS, 2 * BURN_NS);
}

TEST(a_zombie_is_no_survivor)
{
    kill_child(WNOWAIT);
    assert_false(process_table_measure_survivor(table, &child));
}

TEST(a_younger_process_with_the_same_pid_is_not_charged)
{
    child.start_ns = 0;
    assert_false(process_table_measure_survivor(table, &child));
    process_table_end_survivors(table);
    assert_int_equal(process_table_ended_usage(table).cpu_ns, UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_name_cannot_pass_for_the_fields_after_it, start_child,
                                        clean_up),
        cmocka_unit_test_setup_teardown(a_survivor_is_charged_its_use_so_far, start_child,
                                        clean_up),
        cmocka_unit_test_setup_teardown(a_survivor_that_ends_unseen_keeps_what_was_measured,
                                        start_child, clean_up),
        cmocka_unit_test_setup_teardown(a_zombie_is_no_survivor, start_child, clean_up),
        cmocka_unit_test_setup_teardown(a_younger_process_with_the_same_pid_is_not_charged,
                                        start_child, clean_up),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

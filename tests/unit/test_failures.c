/* Which invocations a failed build is blamed on. */
#include <signal.h>

#include "report/format/failures.h"
#include "tests/unit/conditions.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

enum { EXIT_1 = 1 << 8 };

static int64_t failing(Recording *r, int64_t parent, double start_s, double end_s,
                       const char *command)
{
    return sketch_process(r, (Sketch){parent, start_s, end_s, .cpu_s = 0.01, .command = command,
                                      .wait_status = EXIT_1});
}

static void assert_blamed(Recording *r, int wait_status, const char *expected)
{
    r->run.wait_status = r->processes[0].wait_status = wait_status;
    g_autoptr(Profile) profile = profile_of(r);
    g_autoptr(GArray) failures = failures_find(profile);
    g_autoptr(GString) labels = g_string_new(nullptr);
    for (size_t i = 0; i < failures->len; i++) {
        g_autofree char *label = invocation_label(g_array_index(failures, Failure, i).invocation);
        g_string_append_printf(labels, "%s;", label);
    }
    assert_string_equal(labels->str, expected);
}

static void assert_said(Recording *r, const char *expected)
{
    r->run.wait_status = r->processes[0].wait_status = EXIT_1;
    g_autoptr(Profile) profile = profile_of(r);
    g_autoptr(GArray) failures = failures_find(profile);
    assert_int_equal(failures->len, 1);
    g_autofree char *text = failure_text(profile, &g_array_index(failures, Failure, 0));
    assert_contains(text, expected);
}

TEST(compiles_are_blamed_but_not_probes_or_ignored_errors)
{
    g_autoptr(Recording) r = sketch_new("sh -c './configure && make -j2; tidy'", 9, 2);
    failing(r, sketch_run(r, 0, 0, 2, ".", "sh ./configure"), 0, 1, "gcc -c conftest.c");
    int64_t make = failing(r, 0, 2, 8, "make -j2");
    failing(r, make, 2, 3, "rm stale");
    int64_t recipe = failing(r, make, 4, 7, "sh -c 'gcc -c a.c || { rm a.d; exit 1; }'");
    failing(r, recipe, 4, 5, "gcc -c a.c");
    sketch_run(r, recipe, 6, 7, ".", "rm a.d");
    failing(r, make, 5, 8, "bison b.y");
    sketch_run(r, 0, 8, 9, ".", "tidy");
    assert_blamed(r, EXIT_1, "gcc a.c;bison b.y;");
    assert_blamed(r, 0, "");
    assert_blamed(r, SIGINT, "");
}

TEST(a_configure_script_takes_the_blame_itself)
{
    g_autoptr(Recording) r = sketch_new("make", 2, 2);
    int64_t recipe = failing(r, 0, 0, 2, "sh -c 'cd lib && ./configure'");
    failing(r, failing(r, recipe, 0, 2, "sh ./configure"), 1, 2, "gcc -c conftest.c");
    assert_blamed(r, EXIT_1, "configure;");
}

TEST(an_early_failure_counts_where_the_builder_keeps_going)
{
    g_autoptr(Recording) r = sketch_new("make -k", 3, 2);
    failing(r, 0, 0, 1, "bison a.y");
    sketch_run(r, 0, 2, 3, ".", "gcc -c b.c");
    int64_t inner = failing(r, failing(r, 0, 1, 2, "sh -c 'cd lib && make'"), 1, 2, "make");
    failing(r, inner, 1, 1.2, "gcc -c c.c");
    sketch_run(r, inner, 1.5, 2, ".", "gcc -c d.c");
    assert_blamed(r, EXIT_1, "bison a.y;gcc c.c;");
}

TEST(a_failure_that_the_build_went_on_after_yields_to_a_later_one)
{
    g_autoptr(Recording) r = sketch_new("sh build.sh", 5, 2);
    failing(r, 0, 0, 0.5, "gcc -c probe.c");
    int64_t make = failing(r, 0, 1, 5, "make");
    failing(r, make, 1, 2, "gcc -c optional.c");
    failing(r, make, 3, 5, "gcc -c bad.c");
    assert_blamed(r, EXIT_1, "gcc bad.c;");
}

TEST(a_recipe_that_was_under_way_does_not_excuse_a_failure)
{
    g_autoptr(Recording) r = sketch_new("make -j2", 5, 2);
    failing(r, 0, 0, 1, "gcc -c bad.c");
    sketch_run(r, 0, 0, 2, ".", "bison a.y");
    sketch_run(r, 0, 2, 5, ".", "gcc -c a.c");
    assert_blamed(r, EXIT_1, "gcc bad.c;");
}

TEST(a_build_tool_that_no_job_stopped_failed_by_itself)
{
    g_autoptr(Recording) r = sketch_new("make", 4, 2);
    failing(r, 0, 0, 1, "gcc -c optional.c");
    sketch_run(r, 0, 2, 3, ".", "gcc -c a.c");
    failing(r, 0, 3, 4, "gcc -mnew -c -x c /dev/null");
    assert_said(r, "make, with exit 1 at 4.0s. It went on after gcc optional.c had failed: look");
    r->run.method = "sample";
    assert_said(r, "No job was seen to fail");
}

TEST(a_missing_programs_setting_counts_unless_the_program_ran)
{
    g_autoptr(Recording) r = sketch_new("make", 1, 2);
    sketch_run(r, 0, 0, 1, ".", "tools/own-cc -v");
    r->run.missing_program = "CC=missing";
    assert_said(r, "CC=missing names a program that was not found.");
    r->run.missing_program = "CC=own-cc";
    assert_said(r, "No job stopped it");
}

TEST(a_shell_names_the_missing_program_only_where_that_is_sure)
{
    const char *const CASES[][2] = {
        {"sh -c ': && cd a && gen 2>&1 && A=1 tools/cc a.c && mv a b'", "program tools/cc was"},
        {"sh -c 'gen || other; cc a.c'", "a program was not found"},
        {"sh -c 'test -f a && other; cc a.c'", "a program was not found"},
        {"sh -c 'gen; $CC a.c; mv a b'", "a program was not found"},
        {"sh -c 'gen \"a; b\"; cc'", "a program was not found"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Recording) r = sketch_new("ninja", 2, 2);
        int64_t shell = failing(r, 0, 0, 2, CASES[i][0]);
        r->processes[shell].wait_status = 127 << 8;
        sketch_run(r, shell, 0, 1, ".", "gen");
        assert_said(r, CASES[i][1]);
    }
}

TEST(a_compilers_helper_shows_a_crash_or_a_missing_linker)
{
    const struct {
        const char *helper;
        int wait_status;
        const char *text;
    } CASES[] = {
        {"cc1 a.c", SIGSEGV, "Its cc1 died of signal 11"},
        {"cc1 a.c", 4 << 8, "Its cc1 crashed"},
        {nullptr, EXIT_1, "It could not start a program"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Recording) r = sketch_new("make", 1, 2);
        int64_t helper = failing(r, failing(r, 0, 0, 1, "gcc a.c"), 0, 1, CASES[i].helper);
        r->processes[helper].wait_status = CASES[i].wait_status;
        assert_said(r, CASES[i].text);
    }
}

TEST(a_servers_action_fails_its_client)
{
    g_autoptr(Recording) r = sketch_new("bazel build //...", 4, 2);
    int64_t server =
        sketch_run(r, sketch_run(r, 0, 0, 0.1, ".", "daemonize"), 0, 4, ".", "'bazel(src)'");
    failing(r, server, 0, 1, "gcc -c probe.c");
    const char *const COMMANDS[] = {"gcc -c bad.c", "gcc -c cancelled.c"};
    for (size_t i = 0; i < 2; i++)
        sketch_process(r, (Sketch){server, 2, 3, .command = COMMANDS[i],
                                   .directory = "/base/execroot/main",
                                   .wait_status = i == 0 ? EXIT_1 : SIGTERM});
    assert_blamed(r, EXIT_1, "gcc bad.c;");
    g_autoptr(Recording) alone = sketch_new("java -jar gradle-wrapper.jar", 1, 2);
    assert_said(alone, "The error arose within Gradle");
}

TEST(a_failed_build_is_judged_only_once_it_has_done_some_work)
{
    for (int worked = 0; worked < 2; worked++) {
        g_autoptr(Recording) r = sketch_new("make", 6, 1);
        sketch_process(r, (Sketch){0, 0, 3, worked ? 3 : 0.1, .command = "gcc -c a.c"});
        sketch_process(r, (Sketch){0, 3, 6, 3, "gcc -c bad.c", .wait_status = EXIT_1});
        conditions_until(r, 3, (Conditions){.used = worked ? 1 : 0.03});
        conditions_until(r, 6, (Conditions){.used = 1});
        r->run.wait_status = r->processes[0].wait_status = EXIT_1;
        g_autoptr(Profile) profile = profile_of(r);
        assert_int_equal(profile->verdicts->doubt, worked ? DOUBT_FAILED : DOUBT_FAILED_EARLY);
        assert_null(finding_of(profile, "idle_gap"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiles_are_blamed_but_not_probes_or_ignored_errors),
        cmocka_unit_test(a_configure_script_takes_the_blame_itself),
        cmocka_unit_test(an_early_failure_counts_where_the_builder_keeps_going),
        cmocka_unit_test(a_failure_that_the_build_went_on_after_yields_to_a_later_one),
        cmocka_unit_test(a_recipe_that_was_under_way_does_not_excuse_a_failure),
        cmocka_unit_test(a_build_tool_that_no_job_stopped_failed_by_itself),
        cmocka_unit_test(a_missing_programs_setting_counts_unless_the_program_ran),
        cmocka_unit_test(a_shell_names_the_missing_program_only_where_that_is_sure),
        cmocka_unit_test(a_compilers_helper_shows_a_crash_or_a_missing_linker),
        cmocka_unit_test(a_servers_action_fails_its_client),
        cmocka_unit_test(a_failed_build_is_judged_only_once_it_has_done_some_work),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

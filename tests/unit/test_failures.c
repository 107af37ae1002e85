/* Which invocations a failed build is blamed on. */
#include <signal.h>

#include "report/analysis/findings/findings.h"
#include "report/analysis/labels.h"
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
    g_autoptr(GPtrArray) failures = failures_find(profile);
    g_autoptr(GString) labels = g_string_new(nullptr);
    for (size_t i = 0; i < failures->len; i++) {
        g_autofree char *label = invocation_label(failures->pdata[i]);
        g_string_append_printf(labels, "%s;", label);
    }
    assert_string_equal(labels->str, expected);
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
    assert_blamed(r, EXIT_1, "bison a.y;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiles_are_blamed_but_not_probes_or_ignored_errors),
        cmocka_unit_test(a_configure_script_takes_the_blame_itself),
        cmocka_unit_test(an_early_failure_counts_where_the_builder_keeps_going),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

/* Which files make, Ninja and Cargo are taken to go by. */
#include "tests/unit/fake_driver.h"
#include "tests/unit/unit.h"

#define assert_looks(fake, command, expected)            \
    do {                                                 \
        fake_driver_start(fake, command);                \
        assert_string_equal(fake->looks->str, expected); \
    } while (0)

static FakeDriver *driver_with(const char *command, const char *name, const char *text)
{
    FakeDriver *fake = fake_driver_new(command);
    fake_driver_write(fake, name, text);
    fake_driver_write(fake, "a.c", "");
    fake_driver_write(fake, "b.txt", "");
    fake_driver_start(fake, "true");
    return fake;
}

TEST(make_has_its_prerequisites_but_for_the_order_only_ones)
{
    g_autoptr(FakeDriver) fake = driver_with("make", "Makefile",
                                             "app: $(wildcard *.o)\n"
                                             "%.o: %.c Makefile | b.txt\n\tcc -c $< -o $@\n"
                                             "%.o: %.s FORCE\n\tas $< -o $@\n"
                                             "v.h: $(wildcard *.txt) FORCE\n\t./stamp v\nFORCE:\n");
    assert_string_equal(fake->looks->str, "manifests Makefile");
    assert_looks(fake, "cc -c a.c -o a.o", "outputs a.o; prerequisites a.c Makefile; named a.c");
    assert_looks(fake, "./stamp v", "outputs v.h; forced v.h; prerequisites b.txt");
}

TEST(a_rule_is_not_forced_where_a_function_decides)
{
    g_autoptr(FakeDriver) fake =
        driver_with("make", "Makefile", "a.o: a.c FORCE\n\t$(call if_changed,cc)\nFORCE:\n");
    assert_looks(fake, "cc -o a.o", "outputs a.o; prerequisites a.c");
}

TEST(make_finds_prerequisites_on_its_search_paths)
{
    g_autoptr(FakeDriver) fake =
        driver_with("make", "Makefile",
                    "VPATH = none:src\nvpath %.h inc\nall: x.o\n%.o: %.c x.h\n\tcc -o $@\n");
    fake_driver_write(fake, "src/x.c", "");
    fake_driver_write(fake, "inc/x.h", "");
    assert_looks(fake, "cc -o x.o", "outputs x.o; prerequisites src/x.c inc/x.h");
}

TEST(a_line_that_any_target_of_a_pattern_has_is_no_ones)
{
    g_autoptr(FakeDriver) fake = driver_with(
        "make", "Makefile", "app: a.o $(shell ls)\n%.o: %.c\n\tmkdir -p out\n\tcc -o $@\n");
    assert_looks(fake, "mkdir -p out", "");
}

TEST(a_makefile_is_a_goal_of_its_own)
{
    g_autoptr(FakeDriver) fake =
        driver_with("make", "Makefile", "all:\nMakefile: b.txt\n\tregenerate\n");
    assert_looks(fake, "regenerate", "outputs Makefile; prerequisites b.txt");
}

TEST(a_script_names_only_the_variables_whose_values_differ)
{
    g_autoptr(FakeDriver) fake = driver_with(
        "HOME=/h cargo build", ".fingerprint/p-1/run-build-script-build-script-build.json",
        "[{\"RerunIfEnvChanged\":{\"var\":\"SAME\",\"val\":\"a\\\"b\"}},"
        "{\"RerunIfEnvChanged\":{\"var\":\"UNSET\",\"val\":null}},"
        "{\"RerunIfEnvChanged\":{\"var\":\"OTHER\",\"val\":\"1\"}},"
        "{\"RerunIfEnvChanged\":{\"var\":\"CUT");
    assert_looks(fake, "'SAME=a\"b' OTHER=2 OUT_DIR=/top/dir/build/p-1/out build-script-build",
                 "variable OTHER; outputs build/p-1/output");
}

TEST(ninja_follows_phony_targets_but_no_order_only_input)
{
    g_autoptr(FakeDriver) fake =
        driver_with("ninja", "build.ninja",
                    "rule r\n command = make-it $out\n"
                    "build always: phony\nbuild texts: phony b.txt\n"
                    "build x: r texts || a.c always\nbuild y: r | always\n");
    assert_looks(fake, "make-it x", "outputs x; prerequisites b.txt");
    assert_looks(fake, "make-it y", "outputs y; forced y");
}

TEST(a_build_script_follows_what_it_printed)
{
    g_autoptr(FakeDriver) fake = driver_with("cargo build", "p/output",
                                             "cargo::rerun-if-changed=b.txt\n"
                                             "cargo:rerun-if-changed=absent\n");
    assert_looks(fake, "OUT_DIR=/top/dir/p/out p/build-script-build",
                 "outputs p/output; forced absent; trees b.txt");
}

TEST(make_follows_what_find_lists)
{
    g_autoptr(FakeDriver) fake =
        driver_with("make", "Makefile", "out: $(shell find src -name '*.h')\n\tgenerate\n");
    fake_driver_write(fake, "src/deep/x.h", "");
    assert_looks(fake, "generate", "outputs out; prerequisites src/deep/x.h");
}

TEST(an_included_dependency_file_counts_unless_the_job_writes_its_own)
{
    g_autoptr(FakeDriver) fake = driver_with("make", "Makefile", "a.o:\n-include a.d\n");
    fake_driver_write(fake, "a.o", "");
    assert_looks(fake, "cc -o a.o", "outputs a.o; listed a.d a.o");
    assert_looks(fake, "cc -MD -o a.o", "outputs a.o");
}

TEST(a_lost_dependency_file_does_not_force_its_rule)
{
    g_autoptr(FakeDriver) fake = driver_with("make", "Makefile", "a.o: a.d\n\tcompile\na.d:\n");
    assert_looks(fake, "compile", "outputs a.d; outputs a.o");
}

TEST(a_generator_follows_its_depfile)
{
    g_autoptr(FakeDriver) fake = driver_with(
        "ninja", "build.ninja", "rule r\n command = gen\n depfile = $out.d\nbuild g.c: r\n");
    assert_looks(fake, "gen", "outputs g.c; outputs g.c.d; listed g.c.d");
}

TEST(a_generator_is_known_by_naming_a_target_and_its_prerequisite)
{
    g_autoptr(FakeDriver) fake =
        driver_with("make", "Makefile", "app: $(shell ls)\n%.h: %.txt\n\tgenerate $< $@\n");
    assert_looks(fake, "generate b.txt b.h", "outputs b.h; prerequisites b.txt; named b.txt");
    assert_looks(fake, "inspect b.h", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(make_has_its_prerequisites_but_for_the_order_only_ones),
        cmocka_unit_test(a_rule_is_not_forced_where_a_function_decides),
        cmocka_unit_test(make_finds_prerequisites_on_its_search_paths),
        cmocka_unit_test(a_line_that_any_target_of_a_pattern_has_is_no_ones),
        cmocka_unit_test(a_makefile_is_a_goal_of_its_own),
        cmocka_unit_test(a_script_names_only_the_variables_whose_values_differ),
        cmocka_unit_test(ninja_follows_phony_targets_but_no_order_only_input),
        cmocka_unit_test(a_build_script_follows_what_it_printed),
        cmocka_unit_test(make_follows_what_find_lists),
        cmocka_unit_test(an_included_dependency_file_counts_unless_the_job_writes_its_own),
        cmocka_unit_test(a_lost_dependency_file_does_not_force_its_rule),
        cmocka_unit_test(a_generator_follows_its_depfile),
        cmocka_unit_test(a_generator_is_known_by_naming_a_target_and_its_prerequisite),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

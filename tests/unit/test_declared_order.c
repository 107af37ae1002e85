/* What Ninja, Cargo and Go are taken to declare about each job. */
#include <string.h>

#include "tests/unit/fake_driver.h"
#include "tests/unit/unit.h"
#include "toolchains/declared/ninja_jobs.h"

#define RULE "rule r\n  command = run $out\n"
#define assert_rows(command, expected) \
    assert_string_equal(fake_driver_start(fake, command), expected)

static FakeDriver *ninja_with(const char *manifest)
{
    FakeDriver *fake = fake_driver_new("ninja");
    fake_driver_write(fake, "build.ninja", manifest);
    return fake;
}

TEST(variables_follow_ninja_s_scopes)
{
    g_autoptr(FakeDriver) fake = ninja_with("v = early\r\nrule r\r\n  command = run $v $\r\n"
                                            "    ${w.x} $in $out\r\n"
                                            "build a: r\r\n  # why\r\n  w.x = $v$$\r\n"
                                            "subninja sub\ninclude inc\n");
    fake_driver_write(fake, "sub", "v = inner\nbuild $name$:: r ../x/./y/../z | a\n  name = b\n");
    fake_driver_write(fake, "inc", "v = late\n");
    assert_rows("sh -c 'run late early$  a'", "1 needed; 1 wrote a");
    assert_rows("sh -c \"run inner  ../x/z 'b:'\"", "2 needed a; 2 wrote b:");
}

TEST(prerequisites_are_found_through_edges_that_did_not_run)
{
    g_autoptr(FakeDriver) fake =
        ninja_with(RULE "build a: r\nbuild b: r a\nbuild old: r b\nbuild p: phony old p source\n"
                        "build c: r || p\n");
    assert_rows("run a", "1 needed; 1 wrote a");
    assert_rows("run b", "2 needed a; 2 wrote b");
    assert_rows("run c", "3 needed b; 3 wrote c");
}

TEST(a_job_that_could_be_either_edge_leaves_its_successors_incomplete)
{
    g_autoptr(FakeDriver) fake =
        ninja_with(RULE "rule same\n  command = nap\n  pool = console\nbuild x: same\n"
                        "build y: same\nbuild a: r\nbuild b: r a x\n");
    assert_rows("nap", "1 console=1");
    assert_rows("unknown", "");
    assert_rows("run a", "3 needed; 3 wrote a");
    assert_rows("run b", "4 read a; 4 wrote b");
}

TEST(an_unreadable_dyndep_file_leaves_each_of_its_edges_incomplete)
{
    g_autoptr(FakeDriver) fake = ninja_with(RULE "build dd: r\nbuild a: r || dd\n  dyndep = dd\n"
                                                 "build b: r || dd\n  dyndep = dd\n");
    assert_rows("run dd", "1 needed; 1 wrote dd");
    assert_rows("run a", "2 read dd; 2 wrote a");
    assert_rows("run b", "3 read dd; 3 wrote b");
}

TEST(a_large_group_is_listed_once)
{
    g_autoptr(GString) manifest = g_string_new(RULE "build a: r || all\nbuild b: r || all\n");
    g_autoptr(GString) members = g_string_new("");
    for (int i = 0; i <= MAX_FILES_PER_TARGET; i++) {
        g_string_append_printf(manifest, "build h%d: r\n", i);
        g_string_append_printf(members, " h%d", i);
    }
    g_string_append_printf(manifest, "build all: phony%s\n", members->str);
    g_autoptr(FakeDriver) fake = ninja_with(manifest->str);
    for (int i = 0; i <= MAX_FILES_PER_TARGET; i++) {
        g_autofree char *command = g_strdup_printf("run h%d", i);
        fake_driver_start(fake, command);
    }
    g_autofree char *first =
        g_strdup_printf("0 group all; 0 members%s; 66 needed all; 66 wrote a", members->str);
    assert_rows("run a", first);
    assert_rows("run b", "67 needed all; 67 wrote b");
}

TEST(a_long_chain_needs_no_stack)
{
    g_autoptr(GString) manifest = g_string_new(RULE "build p0: r\nbuild z: r p100000\n");
    for (int i = 0; i < 100'000; i++)
        g_string_append_printf(manifest, "build p%d: phony p%d\n", i + 1, i);
    g_autoptr(FakeDriver) fake = ninja_with(manifest->str);
    assert_rows("run p0", "1 needed; 1 wrote p0");
    assert_rows("run z", "2 needed p0; 2 wrote z");
}

TEST(a_manifest_that_was_caught_half_written_is_read_again)
{
    g_autoptr(FakeDriver) fake = ninja_with(RULE "subninja sub\n");
    fake_driver_write(fake, "sub", "build a");
    assert_rows("generate", "");
    fake_driver_write(fake, "sub", "build a: r\n");
    assert_rows("run a", "2 needed; 2 wrote a");
}

TEST(a_manifest_without_end_gives_no_rows)
{
    g_autoptr(GString) doubling = g_string_new("v = x\n");
    for (int i = 0; i < 64; i++)
        g_string_append(doubling, "v = $v$v\n");
    const char *endings[] = {doubling->str, "include build.ninja\n",
                             "rule s\n  command = $depfile\n  depfile = $command\nbuild b: s\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *manifest = g_strconcat(endings[i], RULE "build a: r\n", nullptr);
        g_autoptr(FakeDriver) fake = ninja_with(manifest);
        assert_rows("run a", "");
    }
}

TEST(reading_stops_when_it_is_told_to)
{
    g_autoptr(FakeDriver) fake = ninja_with(RULE "build a: r\n");
    fake->build_ended = true;
    assert_rows("run a", "");
}

#define RUSTC(name) "rustc --crate-name " name " src/lib.rs "
#define LIBRARY(name) RUSTC(name) "--crate-type lib --out-dir d "

TEST(a_crate_follows_its_script_which_follows_those_with_links)
{
    g_autoptr(FakeDriver) fake = fake_driver_new("cargo build");
    assert_rows("rustc -vV", "");
    assert_rows(RUSTC("build_script_build") "--out-dir s -C extra-filename=-1",
                "2 wrote s/build_script_build-1");
    assert_rows("OUT_DIR=/sys-out CARGO_MANIFEST_LINKS=z s/build-script-build",
                "3 read s/build_script_build-1; 3 wrote /sys-out");
    assert_rows("OUT_DIR=/plain-out p/build-script-build", "4 wrote /plain-out");
    assert_rows("OUT_DIR=/mid-out m/build-script-build", "5 wrote /mid-out");
    assert_rows("OUT_DIR=/sys-out " LIBRARY("sys"), "6 read /sys-out; 6 wrote d/libsys.rlib");
    fake_driver_start(fake, "OUT_DIR=/plain-out " LIBRARY("plain"));
    assert_rows("OUT_DIR=/mid-out sccache " LIBRARY("mid") "--extern s=d/libsys.rmeta "
                                                           "--extern p=d/libplain.rmeta",
                "8 read /mid-out; 5 read /sys-out; 8 wrote d/libmid.rlib");
}

TEST(a_link_needs_every_library_beneath_it)
{
    g_autoptr(FakeDriver) fake = fake_driver_new("cargo build");
    fake_driver_start(fake, LIBRARY("low"));
    fake_driver_start(fake, LIBRARY("other"));
    assert_rows(LIBRARY("mid") "--extern l=d/liblow.rmeta", "3 wrote d/libmid.rlib");
    assert_rows(RUSTC("app") "--extern m=d/libmid.rlib --extern f=d/libfresh.rlib",
                "4 read d/libmid.rlib d/liblow.rlib; 4 wrote app");
}

TEST(a_go_package_s_steps_follow_its_imports_and_each_other)
{
    g_autoptr(FakeDriver) fake = fake_driver_new("go build");
    assert_rows("/tool/compile -o /a/_pkg_.a a.go", "1 wrote /a/_pkg_.a");
    assert_rows("/tool/asm -gensymabis -o /b/symabis b.s", "2 wrote /b");
    assert_rows("/tool/compile -o /b/_pkg_.a packagefile a=/a/_pkg_.a b.go",
                "2 read /a/_pkg_.a; 3 wrote /b/_pkg_.a; 3 read /b; 3 wrote /b");
    assert_rows("/tool/asm -o /b/b.o b.s", "4 read /b; 4 wrote /b");
    assert_rows("/tool/compile -o /c/_pkg_.a packagefile b=/b/_pkg_.a c.go",
                "5 read /b; 5 wrote /c/_pkg_.a");
    assert_rows("/tool/cgo -objdir /d/ d.go", "6 wrote /d");
    assert_rows("gcc -c -o /d/_x001.o d.c", "7 read /d");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_follow_ninja_s_scopes),
        cmocka_unit_test(prerequisites_are_found_through_edges_that_did_not_run),
        cmocka_unit_test(a_job_that_could_be_either_edge_leaves_its_successors_incomplete),
        cmocka_unit_test(an_unreadable_dyndep_file_leaves_each_of_its_edges_incomplete),
        cmocka_unit_test(a_large_group_is_listed_once),
        cmocka_unit_test(a_long_chain_needs_no_stack),
        cmocka_unit_test(a_manifest_that_was_caught_half_written_is_read_again),
        cmocka_unit_test(a_manifest_without_end_gives_no_rows),
        cmocka_unit_test(reading_stops_when_it_is_told_to),
        cmocka_unit_test(a_crate_follows_its_script_which_follows_those_with_links),
        cmocka_unit_test(a_link_needs_every_library_beneath_it),
        cmocka_unit_test(a_go_package_s_steps_follow_its_imports_and_each_other),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

/* Which setting limits a tool's jobs. */
#include "tests/unit/fake_driver.h"
#include "tests/unit/unit.h"

/* Takes pairs of a file's name and its text. */
#define assert_limits(expected, command, ...)                          \
    do {                                                               \
        g_autoptr(FakeDriver) fake = fake_driver_new(command);         \
        const char *files[] = {__VA_ARGS__ __VA_OPT__(, ) nullptr};    \
        for (const char **pair = files; *pair != nullptr; pair += 2)   \
            fake_driver_write(fake, pair[0], pair[1]);                 \
        assert_string_equal(fake_driver_start(fake, "job"), expected); \
    } while (0)

#define CONFIG ".cargo/config.toml"
#define SERIAL "0 .NOTPARALLEL=1"

TEST(cargo_settings_have_their_precedence)
{
    assert_limits("", "CARGO_BUILD_JOBS=2 cargo build -j3");
    assert_limits("0 build.jobs=5",
                  "CARGO_BUILD_JOBS=2 cargo --config build.jobs=4 --config=x --config a.b=1", "x",
                  "build.jobs = 5");
    assert_limits("0 CARGO_BUILD_JOBS=2", "CARGO_BUILD_JOBS=2 cargo", CONFIG, "build.jobs = 3");
    assert_limits("0 build.jobs=3", "cargo", CONFIG, "build.jobs = 3", "/.cargo/config.toml",
                  "build.jobs=4");
    assert_limits("0 build.jobs=4", "CARGO_HOME=/h cargo", CONFIG, "", "/.cargo/config.toml",
                  "build.jobs=4", "/h/config.toml", "build.jobs = 5");
    assert_limits("0 build.jobs=5", "HOME=/h cargo", "/h/.cargo/config.toml", "build.jobs = 5");
    assert_limits("0 build.jobs=6", "cargo", CONFIG, "build.jobs=3", ".cargo/config",
                  "build.jobs=6");
    assert_limits("0 build.jobs=2", "cargo", CONFIG, "include = ['a', {path = 'b'}]", ".cargo/a",
                  "build.jobs = 1", ".cargo/b", "build.jobs = 2");
}

TEST(cargo_counts_from_the_cores_or_leaves_it_to_others)
{
    assert_limits("0 CARGO_BUILD_JOBS=7", "CARGO_BUILD_JOBS=-1 cargo");
    assert_limits("", "CARGO_BUILD_JOBS=default cargo", CONFIG, "build.jobs = 3");
    assert_limits("", "MAKEFLAGS=--jobserver-auth=fifo:x CARGO_BUILD_JOBS=1 cargo");
}

TEST(only_the_key_build_jobs_counts)
{
    assert_limits("0 build.jobs=3", "cargo", CONFIG,
                  "[ \"build\" ] # a\r\nflags = [\n'a]', # b\n]\r\njobs = 3\r\n[b]\njobs = 4");
    assert_limits("0 build.jobs=3", "cargo", CONFIG, "build = { a = \"}\\\"\", jobs = 3 }");
    assert_limits("", "cargo", CONFIG, "a = '''\n[build]\njobs = 3\n'''\n# build.jobs = 3");
    assert_limits("", "cargo", CONFIG, "include = ['config.toml', 'config.toml']");
}

TEST(go_settings_have_their_precedence)
{
    const char *file = "/h/.config/go/env", *text = "GOPROXY=off\nGOFLAGS=-v -p=3\n";
    assert_limits("", "GOFLAGS=-p=2 go build -p 4");
    assert_limits("0 GOFLAGS=-p=2", "HOME=/h GOFLAGS=-p=2 GOMAXPROCS=5 go build", file, text);
    assert_limits("0 GOFLAGS=-p=3", "HOME=/h GOMAXPROCS=5 go build", file, text);
    assert_limits("0 GOMAXPROCS=5", "HOME=/h GOFLAGS=-pgo=1 GOMAXPROCS=5 go build", file, text);
    assert_limits("", "HOME=/h GOENV=off go build", file, text);
}

TEST(each_tool_has_only_its_own_variables)
{
    assert_limits("0 SAMUFLAGS=-j=2", "SAMUFLAGS='-v -j 2' samu");
    assert_limits("", "SAMUFLAGS=-j2 GOMAXPROCS=2 ninja");
    assert_limits("0 SCONSFLAGS=-j=3", "SCONSFLAGS=--jobs=3 python3 /usr/bin/scons");
    assert_limits("0 CTEST_PARALLEL_LEVEL=4", "CTEST_PARALLEL_LEVEL=4 ctest");
    assert_limits("", "CTEST_PARALLEL_LEVEL=4 ctest -j2");
    assert_limits("0 CMAKE_BUILD_PARALLEL_LEVEL=2", "CMAKE_BUILD_PARALLEL_LEVEL=2 ninja -j 2");
}

TEST(a_load_limit_is_the_one_that_make_hands_down)
{
    const char *cases[][3] = {
        {"make", "GNUMAKEFLAGS=-l4 MAKEFLAGS=--load-average=0.5 job", "0 -l=1"},
        {"make", "MAKEFLAGS='-j2 -- A=x -l4' job", ""},
        {"make -l 4", "MAKEFLAGS=-l4 job", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(FakeDriver) fake = fake_driver_new(cases[i][0]);
        assert_string_equal(fake_driver_start(fake, cases[i][1]), cases[i][2]);
    }
}

TEST(notparallel_counts_only_where_it_is_certain)
{
    assert_limits(SERIAL, "make", "Makefile", "ifdef A\nendif\n.NOTPARALLEL : # why\n");
    assert_limits(SERIAL, "make -sf a D=sub", "a", "D = x\n-include b \\\n ${D}/c", "sub/c",
                  ".NOTPARALLEL:");
    assert_limits("", "make", "GNUmakefile", "", "Makefile", ".NOTPARALLEL:");
    assert_limits("", "make", "Makefile", ".NOTPARALLEL: install\n");
    assert_limits("", "make", "Makefile", "ifeq (a,b)\n.NOTPARALLEL:\nendif\n");
    assert_limits(SERIAL, "make", "Makefile", "ifndef SPEED\n.NOTPARALLEL:\nendif\n");
    assert_limits("", "make SPEED=1", "Makefile", "ifndef SPEED\n.NOTPARALLEL:\nendif\n");
    assert_limits("", "make", "Makefile", "ifneq ($(shell id),)\n.NOTPARALLEL:\nendif\n");
    assert_limits("", "make", "Makefile", "define A\n.NOTPARALLEL:\nendef\n");
    assert_limits("", "make", "Makefile", "# a \\\n.NOTPARALLEL:\na:\n\t.NOTPARALLEL:\n");
    assert_limits("", "X=1 make", "Makefile", "A = b\nifdef X\nA = c\nendif\ninclude $(A)", "b",
                  ".NOTPARALLEL:");
    assert_limits("", "make", "Makefile", "A = $(A)$(A)\ninclude Makefile Makefile\ninclude $(A)");
}

TEST(an_include_is_not_followed_by_a_value_that_was_replaced)
{
    assert_limits(SERIAL, "make", "Makefile", "A ?= b\ninclude $(A)", "b", ".NOTPARALLEL:");
    assert_limits("", "A=c make", "Makefile", "A ?= b\ninclude $(A)", "b", ".NOTPARALLEL:");
    assert_limits("", "make", "Makefile", "A = b\nexport A = c\ninclude $(A)", "b",
                  ".NOTPARALLEL:");
}

TEST(cargo_install_reads_only_the_config_of_its_path)
{
    assert_limits("", "cargo +stable install tool", CONFIG, "build.jobs = 3");
    assert_limits("0 build.jobs=4", "cargo install --path sub", CONFIG, "build.jobs = 3",
                  "sub/.cargo/config.toml", "build.jobs = 4");
}

TEST(line_ends_and_a_byte_order_mark_change_nothing)
{
    assert_limits("0 build.jobs=3", "cargo", CONFIG, "\uFEFF[build]\r\njobs = 3\r\n",
                  "/.cargo/config.toml", "build.jobs = 4");
    assert_limits(SERIAL, "make", "Makefile", "\uFEFFA = b\r\ninclude \\\r\n $(A)\r\n", "b",
                  ".NOTPARALLEL: \\\r\n\r\n");
    assert_limits("", "make", "Makefile", "# a \\\r\n.NOTPARALLEL:\r\n");
    assert_limits(SERIAL, "make", "Makefile", "# a \\\\\n.NOTPARALLEL:\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cargo_settings_have_their_precedence),
        cmocka_unit_test(cargo_counts_from_the_cores_or_leaves_it_to_others),
        cmocka_unit_test(only_the_key_build_jobs_counts),
        cmocka_unit_test(go_settings_have_their_precedence),
        cmocka_unit_test(each_tool_has_only_its_own_variables),
        cmocka_unit_test(a_load_limit_is_the_one_that_make_hands_down),
        cmocka_unit_test(notparallel_counts_only_where_it_is_certain),
        cmocka_unit_test(an_include_is_not_followed_by_a_value_that_was_replaced),
        cmocka_unit_test(cargo_install_reads_only_the_config_of_its_path),
        cmocka_unit_test(line_ends_and_a_byte_order_mark_change_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

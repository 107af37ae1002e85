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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(make_has_its_prerequisites_but_for_the_order_only_ones),
        cmocka_unit_test(a_rule_is_not_forced_where_a_function_decides),
        cmocka_unit_test(ninja_follows_phony_targets_but_no_order_only_input),
        cmocka_unit_test(a_build_script_follows_what_it_printed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

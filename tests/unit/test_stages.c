/* The stages of shapes that are too large or too slow to build in a test, and the user's rules. */
#include "report/analysis/query/rollup.h"
#include "report/format/blind_spots.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

TEST(kbuild_splits_by_directory_and_keeps_a_recipe_together)
{
    g_autoptr(Recording) r = sketch_new("make O=k", 10, 2);
    int64_t top = sketch_run(r, 0, 0, 10, "/src", "make -C /src/k -f /src/Makefile");
    int64_t config = sketch_run(r, top, 0, 1, "k", "make -f /src/Makefile syncconfig");
    int64_t conf = sketch_run(r, config, 0, 1, "k", "gcc -c -o kconfig/conf.o /src/kconfig/conf.c");
    int64_t make = sketch_run(r, top, 1, 9, "k", "make -f /src/Makefile.build obj=kernel/sched");
    int64_t shell = sketch_run(r, make, 1, 8, "k", "sh -c 'gcc; fixdep'");
    int64_t gcc =
        sketch_run(r, shell, 1, 7, "k", "gcc -c -o kernel/sched/a.o /src/kernel/sched/a.c");
    int64_t fixdep = sketch_run(r, shell, 7, 8, "k", "scripts/basic/fixdep a.d");
    int64_t ar =
        sketch_run(r, make, 8, 9, "k", "ar cDPrST kernel/sched/built-in.a kernel/sched/a.o");
    int64_t ld =
        sketch_run(r, top, 9, 10, "k", "ld -o .tmp_vmlinux.syms kernel/sched/built-in.a init/v.o");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, conf, "configure");
    assert_stage(profile, gcc, "kernel/sched compile");
    assert_stage(profile, fixdep, "kernel/sched compile");
    assert_stage(profile, ar, "kernel/sched archive");
    assert_stage(profile, ld, "vmlinux link");
}

TEST(one_directory_splits_by_what_is_made_of_it)
{
    g_autoptr(Recording) r = sketch_new("make", 4, 2);
    int64_t api = sketch_run(r, 0, 0, 1, ".", "gcc -c lapi.c");
    int64_t main = sketch_run(r, 0, 1, 2, ".", "gcc -c main.c");
    sketch_run(r, 0, 2, 3, ".", "ar rcu liblua.a lapi.o");
    int64_t link = sketch_run(r, 0, 3, 4, ".", "gcc -o lua main.o liblua.a");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, api, "liblua compile");
    assert_stage(profile, main, "lua compile");
    assert_stage(profile, link, "lua link");
}

TEST(goals_that_rebuild_the_same_objects_are_passes)
{
    g_autoptr(Recording) r = sketch_new("make release", 4, 2);
    int64_t first =
        sketch_run(r, sketch_run(r, 0, 0, 1, ".", "make instrumented"), 0, 1, ".", "gcc -c vm/a.c");
    int64_t second =
        sketch_run(r, sketch_run(r, 0, 1, 2, ".", "make optimised"), 1, 2, ".", "gcc -c vm/a.c");
    int64_t docs = sketch_run(r, sketch_run(r, 0, 2, 3, ".", "make docs"), 2, 3, ".", "doxygen");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, first, "instrumented/vm compile");
    assert_stage(profile, second, "optimised/vm compile");
    assert_stage(profile, docs, "docs generate");
}

TEST(goals_give_phases_but_a_compile_stays_one)
{
    g_autoptr(Recording) r = sketch_new("sh ci.sh", 9, 2);
    int64_t check = sketch_run(r, 0, 0, 4, ".", "make check");
    int64_t gcc = sketch_run(r, check, 0, 1, "tests", "gcc -o runner runner.c");
    int64_t runner = sketch_run(r, check, 1, 4, "tests", "./runner");
    int64_t copy = sketch_run(r, sketch_run(r, 0, 4, 5, ".", "make install"), 4, 5, ".", "cp a /b");
    int64_t both =
        sketch_run(r, sketch_run(r, 0, 5, 6, ".", "make all install"), 5, 6, ".", "bison a.y");
    int64_t tar = sketch_run(r, 0, 6, 9, ".", "tar cf dist.tar .");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, gcc, "tests compile");
    assert_stage(profile, runner, "tests test");
    assert_stage(profile, copy, "install");
    assert_stage(profile, both, "generate");
    assert_stage(profile, tar, "tar other");
}

TEST(probes_copied_sources_and_build_machine_copies_are_told_apart)
{
    g_autoptr(Recording) r = sketch_new("make", 5, 2);
    int64_t probe = sketch_run(r, 0, 0, 1, ".", "gcc -x c - -c -o .tmp_4011/tmp.base");
    int64_t symbols = sketch_run(r, 0, 1, 2, ".", "gcc -c -o .tmp_vmlinux.o .tmp_vmlinux.S");
    int64_t source = sketch_run(r, 0, 2, 3, ".", "cmake -E copy g.c.in g.c");
    int64_t program = sketch_run(r, 0, 3, 4, ".", "cmake -E copy app bin");
    int64_t native = sketch_run(r, 0, 4, 5, "build-x86_64-pc-linux-gnu/libcpp", "gcc -c a.c");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, probe, "configure");
    assert_stage(profile, symbols, "compile");
    assert_stage(profile, source, "generate");
    assert_stage(profile, program, "other");
    assert_stage(profile, native, "build-libcpp compile");
}

TEST(what_meson_test_builds_first_is_no_test)
{
    g_autoptr(Recording) r = sketch_new("meson test", 4, 2);
    int64_t ninja = sketch_run(r, 0, 0, 3, ".", "ninja app");
    int64_t symbols = sketch_run(r, ninja, 0, 2, ".",
                                 "meson --internal symbolextractor /src "
                                 "libcore.so libcore.so libcore.so.p/libcore.so.symbols");
    int64_t nm = sketch_run(r, symbols, 1, 2, ".", "nm libcore.so");
    int64_t script = sketch_run(r, ninja, 2, 3, ".", "python3 tables.py");
    int64_t app = sketch_run(r, 0, 3, 4, ".", "./app");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, symbols, "core link");
    assert_stage(profile, nm, "core link");
    assert_int_equal(stage_of_process(profile, script)->phase, PHASE_GENERATE);
    assert_stage(profile, app, "test");
}

static void add_rule(Recording *recording, StageRule rule)
{
    recording_append(recording, TABLE_STAGE_RULE, &rule);
}

TEST(the_first_rule_wins_and_the_rest_keep_their_stages)
{
    g_autoptr(Recording) r = sketch_new("sh -c 'make && sphinx-build'", 9, 2);
    add_rule(r, (StageRule){"docs", .command = "sphinx-build|doxygen"});
    add_rule(r, (StageRule){"deps/vendored", .directory = "./third_party/*"});
    int64_t make = sketch_run(r, 0, 0, 4, ".", "make");
    int64_t own = sketch_run(r, make, 0, 1, ".", "gcc -c lib/a.c");
    int64_t flat = sketch_run(r, make, 1, 2, ".", "gcc -c third_party/z/a.c -o z.o");
    int64_t nested = sketch_run(r, make, 2, 3, "third_party/z/src", "ar rc libz.a");
    int64_t both = sketch_run(r, make, 3, 4, "third_party/z", "doxygen");
    int64_t dot = sketch_run(r, sketch_run(r, 0, 4, 9, ".", "sphinx-build"), 4, 9, "/tmp", "dot");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, own, "lib compile");
    assert_stage(profile, flat, "deps/vendored compile");
    assert_stage(profile, nested, "deps/vendored archive");
    assert_stage(profile, both, "docs generate");
    assert_string_equal(stage_of_process(profile, dot)->path[0], "docs");
    assert_int_equal(stage_of_process(profile, flat)->depth, 2);
}

TEST(a_plain_name_means_that_program_and_an_idle_rule_is_reported)
{
    g_autoptr(Recording) r = sketch_new("make CXX=g++", 6, 2);
    add_rule(r, (StageRule){"cxx", .command = "g++"});
    add_rule(r, (StageRule){"idle", .command = "cc|ld"});
    add_rule(r, (StageRule){"fast", .command = "clang++ .*-O3"});
    add_rule(r, (StageRule){"tables", .command = "tables"});
    int64_t cross = sketch_run(r, 0, 0, 1, ".", "/bin/arm-linux-gnueabi-g++-12 -c a.cc");
    int64_t gcc = sketch_run(r, 0, 1, 2, ".", "gcc -Ig++ -c b.c -o build/b.o");
    int64_t clang = sketch_run(r, 0, 2, 3, ".", "clang++ -c c.cc");
    int64_t fast = sketch_run(r, 0, 3, 4, ".", "clang++ -O3 -c d.cc");
    int64_t script = sketch_run(r, 0, 4, 5, ".", "python3 maketables.py");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, cross, "cxx compile");
    assert_stage(profile, gcc, "compile");
    assert_stage(profile, clang, "compile");
    assert_stage(profile, fast, "fast compile");
    assert_stage(profile, script, "tables generate");
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(profile);
    assert_string_equal(blind_spots->pdata[0],
                        "These stage rules matched nothing: 'idle' (rule 2).");
}

TEST(a_bad_pattern_is_an_error_and_a_runaway_one_is_given_up)
{
    g_autoptr(Recording) r =
        sketch_new("echo aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", 1, 1);
    add_rule(r, (StageRule){"slow", .command = "(a|aa)+(a|aa)+$"});
    g_autoptr(Profile) profile = profile_of(r);
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(profile);
    assert_int_equal(blind_spots->len, 1);

    g_autoptr(GError) error = nullptr;
    assert_null(stages_build(profile->invocations,
                             &(StageRules){&(StageRule){"bad", .command = "("}, 1}, &error));
    assert_non_null(strstr(error->message, "'bad'"));
}

TEST(directories_that_only_hold_others_are_opened)
{
    g_autoptr(Recording) r = sketch_new("make", 4, 1);
    int64_t mm = sketch_run(r, 0, 0, 1, ".", "gcc -c arch/x86/mm/a.c");
    sketch_run(r, 0, 1, 2, ".", "gcc -c arch/x86/lib/a.c");
    sketch_run(r, 0, 2, 3, ".", "gcc -c kernel/a.c");
    int64_t sched = sketch_run(r, 0, 3, 4, ".", "gcc -c kernel/sched/a.c");
    g_autoptr(Profile) profile = profile_of(r);
    uint32_t depths[] = {1, 1, 1, 1, 1};
    assert_int_equal(profile->stages->count, G_N_ELEMENTS(depths));
    rollup_choose_depths(profile, depths);
    assert_int_equal(depths[stage_index_of(profile->stages, invocation_of(profile, mm))], 3);
    assert_int_equal(depths[stage_index_of(profile->stages, invocation_of(profile, sched))], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kbuild_splits_by_directory_and_keeps_a_recipe_together),
        cmocka_unit_test(one_directory_splits_by_what_is_made_of_it),
        cmocka_unit_test(goals_that_rebuild_the_same_objects_are_passes),
        cmocka_unit_test(goals_give_phases_but_a_compile_stays_one),
        cmocka_unit_test(probes_copied_sources_and_build_machine_copies_are_told_apart),
        cmocka_unit_test(what_meson_test_builds_first_is_no_test),
        cmocka_unit_test(a_plain_name_means_that_program_and_an_idle_rule_is_reported),
        cmocka_unit_test(the_first_rule_wins_and_the_rest_keep_their_stages),
        cmocka_unit_test(a_bad_pattern_is_an_error_and_a_runaway_one_is_given_up),
        cmocka_unit_test(directories_that_only_hold_others_are_opened),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

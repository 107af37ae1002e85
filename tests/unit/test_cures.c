/* Each flag or rule at fault: its words, its gain, and the builds on which it must not appear. */
#include <string.h>

#include "report/format/findings.h"
#include "report/format/largest_gain.h"
#include "tests/unit/advice.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

/* The build's only cure is a finding with the phrase, and a remedy of the same gain. */
static void assert_cure(SketchedBuild *build, const char *id, const char *phrase, double gain_s)
{
    build_analyse(build);
    assert_int_equal(build->profile->cures->len, 1);
    const Finding *finding = finding_of(build->profile, id);
    assert_non_null(finding);
    g_autofree char *text = finding_text(finding, false);
    assert_contains(text, phrase);
    assert_within(seconds_from_ns(finding->gain_ns), gain_s, 0.1);
    assert_within(build_remedy(build, REMEDY_CURE)->prediction.wall_s,
                  seconds_from_ns(build->recording->run.wall_ns) - gain_s, 0.1);
}

static void assert_no_cure(SketchedBuild *build)
{
    build_analyse(build);
    assert_int_equal(build->profile->cures->len, 0);
    assert_null(build_remedy(build, REMEDY_CURE));
}

/* A link whose partitions take `each_s`, one after another. `make` is null where it ran none. */
static void add_gcc_link(SketchedBuild *build, const char *flags, const char *make, int partitions,
                         double each_s)
{
    g_autofree char *command =
        g_strdup_printf("gcc %s a.o -o app%zu", flags, build->recording->process_count);
    double end_s = partitions * each_s;
    int64_t gcc = build_idler(build, 0, 0, end_s, command);
    int64_t parent = build_idler(build, gcc, 0, end_s, "ld -plugin /gcc/liblto_plugin.so a.o");
    if (make != nullptr)
        parent = build_idler(build, parent, 0, end_s, make);
    build_idler(build, parent, 0, 0, "lto1 -fwpa a.o");
    for (int i = 0; i < partitions; i++)
        build_job(build, parent, i * each_s, (i + 1) * each_s, "lto1 -fltrans a.ltrans%d.o", i);
}

static SketchedBuild gcc_lto(const char *flags, const char *make, int partitions, int cpus)
{
    SketchedBuild build = {.recording = sketch_new("ninja", 24, cpus)};
    add_gcc_link(&build, flags, make, partitions, 24.0 / partitions);
    return build;
}

TEST(serial_lto_gains_what_its_partitions_allow)
{
    g_auto(SketchedBuild) many = gcc_lto("-flto", nullptr, 8, 4);
    assert_cure(&many, "serial_lto",
                "in 8 partitions, and left cores idle because of -flto: -flto=auto", 18);
    assert_best_remedy(&many, "-flto=auto", 6);
    assert_null(finding_of(many.profile, "ran_alone"));
    g_auto(SketchedBuild) odd = gcc_lto("-flto=1", nullptr, 3, 2);
    assert_cure(&odd, "serial_lto", "-flto=1: -flto=auto", 8);
    g_auto(SketchedBuild) no_make = gcc_lto("-flto=auto", nullptr, 2, 16);
    assert_cure(&no_make, "serial_lto", "installing make", 12);
}

/* Beside two busy threads on two cores, one thread gets 2/3 of a core, and two get half each. */
TEST(more_threads_gain_less_among_neighbours)
{
    g_auto(SketchedBuild) build = gcc_lto("-flto", nullptr, 8, 2);
    Recording *recording = build.recording;
    for (size_t i = recording->process_count - 8; i < recording->process_count; i++) {
        recording->processes[i].usage.cpu_ns = sketch_ns(2);
        recording->processes[i].usage.cpu_wait_ns = sketch_ns(1);
    }
    conditions_until(recording, 24,
                     (Conditions){.used = 2.0 / 3, .queued = 1.0 / 3, .others = 4.0 / 3});
    assert_cure(&build, "serial_lto", "-flto=auto", 24 - 16);
}

TEST(lto_that_could_use_no_more_cores_has_no_cure)
{
    g_auto(SketchedBuild) one_core = gcc_lto("-flto", nullptr, 8, 1);
    assert_no_cure(&one_core);
    g_auto(SketchedBuild) one_partition = gcc_lto("-flto", nullptr, 1, 4);
    assert_no_cure(&one_partition);
    g_auto(SketchedBuild) jobserver = gcc_lto("-flto", "make -f /tmp/cc.mk all", 8, 4);
    assert_no_cure(&jobserver);
    g_auto(SketchedBuild) full_cores = gcc_lto("-flto", nullptr, 8, 2);
    add_gcc_link(&full_cores, "-flto", nullptr, 8, 3);
    assert_no_cure(&full_cores);
}

TEST(partitions_that_would_not_fit_in_memory_stay_apart)
{
    g_auto(SketchedBuild) build = gcc_lto("-flto", nullptr, 8, 8);
    build.recording->host.memory_bytes = 300 * MIB;
    assert_no_cure(&build);
}

TEST(one_partition_is_named_with_whatever_else_is_serial)
{
    g_auto(SketchedBuild) none = gcc_lto("-flto -flto-partition=none", nullptr, 1, 2);
    assert_cure(&none, "serial_lto", ": -flto-partition=balanced and -flto=auto would", 11.3);
    g_auto(SketchedBuild) one = gcc_lto("-flto=auto -flto-partition=one", "make -j2 all", 1, 2);
    assert_cure(&one, "serial_lto", "-flto-partition=one: -flto-partition=balanced would", 11.3);
}

/* Four compiles side by side, and a link that spends 10 s in its linker. */
static SketchedBuild linked(const char *compiler, const char *driver, const char *linker,
                            const char *folder)
{
    SketchedBuild build = {.recording = sketch_new("make -j4", 11, 4)};
    g_autoptr(GString) command = g_string_new(driver);
    for (int i = 0; i < 4; i++) {
        build_job(&build, 0, 0, 1, "%s -c %d.c -o %s%d.o", compiler, i, folder, i);
        g_string_append_printf(command, " %s%d.o", folder, i);
    }
    if (linker == nullptr)
        build_job(&build, 0, 1, 11, "%s", command->str);
    else
        build_job(&build, build_idler(&build, 0, 1, 11, command->str), 1, 11, "%s", linker);
    return build;
}

TEST(the_compiles_decide_whether_lto_is_full)
{
    g_auto(SketchedBuild) full =
        linked("clang -flto", "clang -flto=thin", "ld -plugin LLVMgold.so", "");
    assert_cure(&full, "full_lto", "because of -flto: -flto=thin", 6.65);
    g_auto(SketchedBuild) unflagged = linked("cc -flto=full", "cc", "ld.lld", "");
    assert_cure(&unflagged, "full_lto", "-flto=full: -flto=thin", 6.65);
    g_auto(SketchedBuild) thin =
        linked("clang -flto=thin", "clang -flto", "ld -plugin LLVMgold.so", "");
    assert_no_cure(&thin);
}

TEST(a_command_that_compiles_and_links_gains_only_on_its_link)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("clang -flto a.c b.c", 20, 4)};
    build_job(&build, 0, 0, 5, "clang -cc1 a.c");
    build_job(&build, 0, 5, 10, "clang -cc1 b.c");
    build_job(&build, 0, 10, 20, "ld.lld a.o b.o");
    assert_cure(&build, "full_lto", "spent 10s of CPU", 3.8);
}

TEST(a_slow_linker_is_replaced_in_the_words_of_the_tool_at_hand)
{
    g_auto(SketchedBuild) make = linked("gcc", "gcc", "ld -plugin liblto_plugin.so", "");
    assert_cure(&make, "slow_linker",
                "BFD ld: -fuse-ld=lld would save about 8.7s. Add it to LDFLAGS", 8.7);
    g_auto(SketchedBuild) cmake = linked("gcc", "g++", "ld.gold", "CMakeFiles/app.dir/");
    assert_cure(&cmake, "slow_linker", "CMAKE_LINKER_TYPE=LLD", 6.7);
    g_auto(SketchedBuild) direct = linked("gcc", "arm-none-eabi-ld", nullptr, "");
    assert_cure(&direct, "slow_linker", ": ld.lld would", 8.7);
}

TEST(a_linker_that_is_fast_or_holds_nothing_up_has_no_cure)
{
    g_auto(SketchedBuild) fast = linked("gcc", "gcc", "ld.mold", "");
    assert_no_cure(&fast);
    g_auto(SketchedBuild) renamed = linked("gcc", "gcc", "ld", "");
    renamed.recording->processes[6].usage.cpu_ns = sketch_ns(20);
    assert_no_cure(&renamed);
    g_auto(SketchedBuild) beside = linked("gcc", "gcc", "ld", "");
    build_job(&beside, 0, 1, 11, "gcc -c long.c");
    assert_no_cure(&beside);
}

static SketchedBuild crate(const char *driver, const char *flags, double cpu_s, int cpus)
{
    SketchedBuild build = {.recording = sketch_new(driver, cpu_s, cpus)};
    build_job(&build, 0, 0, cpu_s, "rustc src/main.rs --crate-name app -C opt-level=3 %s", flags);
    return build;
}

TEST(a_crate_is_cured_in_the_words_of_cargo_toml)
{
    g_auto(SketchedBuild) both = crate("cargo build", "-C lto=fat -C codegen-units=1", 100, 8);
    assert_cure(&both, "serial_crate", "lto = \"thin\" and codegen-units = 16 would", 79.6);
    g_auto(SketchedBuild) small = crate("cargo build", "-C lto", 5, 2);
    assert_cure(&small, "serial_crate", "lto = false would", 3.9);
    g_auto(SketchedBuild) unit = crate("cargo build", "-C codegen-units=1", 10, 2);
    assert_cure(&unit, "serial_crate", "with codegen-units = 1,", 2.1);
    g_auto(SketchedBuild) bare = crate("make -j2", "-Ccodegen-units=1", 10, 2);
    assert_cure(&bare, "serial_crate", "-C codegen-units=16", 2.1);
}

TEST(a_crate_that_more_units_would_not_speed_up_has_no_cure)
{
    g_auto(SketchedBuild) one_core = crate("cargo build", "-C codegen-units=1", 10, 1);
    assert_no_cure(&one_core);
    g_auto(SketchedBuild) one_job = crate("cargo build -j1", "-C codegen-units=1", 10, 8);
    assert_no_cure(&one_job);
    g_auto(SketchedBuild) check = crate("cargo check", "-C codegen-units=1 --emit=metadata", 10, 8);
    assert_no_cure(&check);
}

/* Twelve compiles of a second each, with a link after every so many. */
static SketchedBuild extensions(int sources, int cpus)
{
    SketchedBuild build = {.recording = sketch_new("python3 setup.py build", 12, cpus)};
    for (int i = 0; i < 12; i++) {
        build_job(&build, 0, i, i + 0.99, "gcc -c %d.c", i);
        if ((i + 1) % sources == 0)
            build_job(&build, 0, i + 0.99, i + 1, "gcc -shared %d.o -o %d.so", i, i);
    }
    return build;
}

TEST(setuptools_runs_only_whole_extensions_side_by_side)
{
    g_auto(SketchedBuild) three = extensions(4, 2);
    assert_cure(&three, "serial_extensions", "setup.py ran 12 compiles one by one: build_ext -j2",
                4);
    assert_null(build_remedy(&three, REMEDY_LIMIT));
    g_auto(SketchedBuild) one = extensions(12, 2);
    assert_cure(&one, "serial_extensions", "ParallelCompile", 6);
    g_auto(SketchedBuild) one_core = extensions(4, 1);
    assert_no_cure(&one_core);
}

/* Eight compiles of a second on two cores, and then one of eight seconds. */
static SketchedBuild long_job_last(const char *driver, const char *last)
{
    SketchedBuild build = {.recording = sketch_new(driver, 12, 2)};
    for (int i = 0; i < 8; i++)
        build_job(&build, 0, floor(i / 2.0), floor(i / 2.0) + 1, "gcc -c %d.c", i);
    build_job(&build, 0, 4, 12, "%s", last);
    return build;
}

TEST(a_long_job_that_starts_last_is_named)
{
    g_auto(SketchedBuild) make = long_job_last("make -j2", "gcc -c big.c");
    assert_cure(&make, "late_start", "first among the prerequisites", 4);
    g_autofree char *lead = describe_largest_gain(analysis_of(make.profile), true);
    assert_string_equal(
        lead, "Largest gain: 33% from starting big.c first.  More: buildstat report -o build.html");
    g_auto(SketchedBuild) cmake =
        long_job_last("ninja -j2", "gcc -c big.c -o CMakeFiles/a.dir/big.c.o");
    assert_cure(&cmake, "late_start", "first in its target's sources", 4);
    g_auto(SketchedBuild) shallow = long_job_last("ninja -j2", "gcc -c big.c");
    build_job(&shallow, 0, 4, 4.01, "ar rc a.a 0.o 1.o 2.o 3.o 4.o 5.o 6.o 7.o");
    assert_cure(&shallow, "late_start", "more steps after them", 4);
}

TEST(a_job_that_cannot_start_sooner_has_no_cure)
{
    g_auto(SketchedBuild) needs = long_job_last("make -j2", "gcc -o app 6.o 7.o");
    assert_no_cure(&needs);
    g_auto(SketchedBuild) cargo = long_job_last("cargo build", "gcc -c big.c");
    assert_no_cure(&cargo);
}

TEST(new_work_holds_up_the_jobs_that_come_after_it)
{
    g_auto(SketchedBuild) build = build_flat(4, 4, 4);
    build_analyse(&build);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(WorkChange));
    const Invocation *first = invocation_of(build.profile, 1);
    for (int i = 1; i <= 4; i++)
        g_array_append_vals(changes,
                            &(WorkChange){invocation_of(build.profile, i), i == 1 ? 0.9 : 0.5,
                                          .after = first, .prepares_cpu_s = i == 1 ? 2 : 0},
                            1);
    assert_within(predict_s(&build, (Machine){.changes = changes}), 2 + 0.5 + 2, 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(serial_lto_gains_what_its_partitions_allow),
        cmocka_unit_test(more_threads_gain_less_among_neighbours),
        cmocka_unit_test(lto_that_could_use_no_more_cores_has_no_cure),
        cmocka_unit_test(partitions_that_would_not_fit_in_memory_stay_apart),
        cmocka_unit_test(one_partition_is_named_with_whatever_else_is_serial),
        cmocka_unit_test(the_compiles_decide_whether_lto_is_full),
        cmocka_unit_test(a_command_that_compiles_and_links_gains_only_on_its_link),
        cmocka_unit_test(a_slow_linker_is_replaced_in_the_words_of_the_tool_at_hand),
        cmocka_unit_test(a_linker_that_is_fast_or_holds_nothing_up_has_no_cure),
        cmocka_unit_test(a_crate_is_cured_in_the_words_of_cargo_toml),
        cmocka_unit_test(a_crate_that_more_units_would_not_speed_up_has_no_cure),
        cmocka_unit_test(setuptools_runs_only_whole_extensions_side_by_side),
        cmocka_unit_test(a_long_job_that_starts_last_is_named),
        cmocka_unit_test(a_job_that_cannot_start_sooner_has_no_cure),
        cmocka_unit_test(new_work_holds_up_the_jobs_that_come_after_it),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

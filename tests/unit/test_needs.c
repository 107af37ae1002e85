/* The order of jobs, from the files that they were seen or declared to use. */
#include "report/analysis/predict/prediction.h"
#include "tests/unit/builds.h"
#include "tests/unit/unit.h"

static SketchedBuild build_new(const char *command, double wall_s, const char *files)
{
    SketchedBuild build = {.recording = sketch_new(command, wall_s, 4)};
    build.recording->run.files = files;
    build.recording->run.started_unix_s = 1000;
    return build;
}

/* Of one second. It reads before it writes. */
static int64_t add_job(SketchedBuild *build, int64_t parent, double start_s, const char *command,
                       const char *read, const char *wrote)
{
    int64_t process = build_job(build, parent, start_s, start_s + 1, "%s", command);
    sketch_files(build->recording, process, ACCESS_READ, read);
    sketch_files(build->recording, process, ACCESS_WROTE, wrote);
    return process;
}

static FileUse *last_use(SketchedBuild *build)
{
    return &build->recording->file_uses[build->recording->file_use_count - 1];
}

static const Need *need_of(const SketchedBuild *build, int64_t reader, int64_t maker)
{
    const int32_t *of_process = build->profile->invocations->of_process;
    size_t count;
    const Need *needs = needs_of(build->profile->graph->needs, of_process[reader], &count);
    for (size_t i = 0; i < count; i++) {
        if (needs[i].maker == of_process[maker])
            return &needs[i];
    }
    return nullptr;
}

static Prediction on_many_cores(const SketchedBuild *build)
{
    g_autoptr(Model) model = model_new(build->profile);
    return model_predict(model, (Machine){.cpus = 64, .slots = 64});
}

TEST(a_compile_waits_for_the_header_that_it_read_and_for_no_other)
{
    g_auto(SketchedBuild) build = build_new("make", 6, FILES_ALL);
    int64_t tool = add_job(&build, 0, 0, "gcc gen.c -o gen", "gen.c", "gen");
    int64_t header = add_job(&build, 0, 1, "./gen", "", "a.h");
    sketch_files(build.recording, header, ACCESS_RAN, "gen");
    int64_t other = add_job(&build, 0, 2, "sh -c 'tables > b.h'", "a.h", "b.h");
    int64_t compile = add_job(&build, 0, 3, "gcc -c a.c", "a.c a.h", "a.o");
    add_job(&build, 0, 4, "gcc -c c.c", "c.c", "c.o");
    add_job(&build, 0, 5, "gcc -c d.c", "d.c", "d.o");
    build_analyse(&build);
    assert_int_equal(need_of(&build, header, tool)->source, EDGE_OBSERVED);
    assert_non_null(need_of(&build, compile, header));
    assert_null(need_of(&build, compile, other));
    assert_near(on_many_cores(&build).wall_s, 3);
}

TEST(a_read_needs_the_latest_write_also_through_a_rename)
{
    g_auto(SketchedBuild) build = build_new("make", 6, FILES_ALL);
    int64_t first = add_job(&build, 0, 0, "draft", "", "x.tmp");
    int64_t second = add_job(&build, 0, 1, "patch", "x.tmp", "x.tmp");
    int64_t moved = add_job(&build, 0, 2, "mv", "", "x");
    sketch_files(build.recording, moved, ACCESS_RENAMED, "x.tmp");
    int64_t reader = add_job(&build, 0, 3, "use", "x x.tmp", "");
    build_analyse(&build);
    assert_true(need_of(&build, second, first) && need_of(&build, moved, second));
    assert_non_null(need_of(&build, reader, moved));
    assert_true(!need_of(&build, moved, first) && !need_of(&build, reader, second));
}

TEST(what_a_driver_touches_up_or_renames_is_still_its_jobs_product)
{
    g_auto(SketchedBuild) build = build_new("go build", 3, FILES_ALL);
    int64_t touched = add_job(&build, 0, 0, "one", "", "a");
    int64_t renamed = add_job(&build, 0, 0, "two", "", "b.tmp");
    static const FileAccess ACCESSES[] = {ACCESS_WROTE, ACCESS_RENAMED, ACCESS_WROTE};
    for (int i = 0; i < 3; i++) {
        sketch_files(build.recording, 0, ACCESSES[i], (const char *[]){"a", "b.tmp", "b"}[i]);
        last_use(&build)->time_ns = sketch_ns(1.5);
    }
    int64_t reader = add_job(&build, 0, 2, "three", "a b", "");
    build_analyse(&build);
    assert_true(need_of(&build, reader, touched) && need_of(&build, reader, renamed));
}

TEST(files_that_jobs_merely_share_do_not_order_them)
{
    g_auto(SketchedBuild) build = build_new("make", 9, FILES_ALL);
    add_job(&build, 0, 0, "gcc -c a.c", "", "stats/1 __pycache__/m.pyc");
    add_job(&build, 0, 1, "g++ -c b.cc", "stats/1 __pycache__/m.pyc", "stats/1");
    int64_t last = 0;
    for (int i = 2; i < 8; i++) {
        g_autofree char *command = g_strdup_printf("step%c", 'a' + i);
        last = add_job(&build, 0, i, command, "log /tmp/scratch", "log /tmp/scratch");
    }
    int64_t reader = add_job(&build, 0, 8, "summarise", "log", "");
    build_analyse(&build);
    assert_non_null(need_of(&build, reader, last));
    assert_near(on_many_cores(&build).wall_s, 2);
}

TEST(a_probe_needs_the_conftest_that_was_made_for_it)
{
    g_auto(SketchedBuild) build = build_new("make", 8, FILES_ALL);
    int64_t links[4], probes[4], configure = 0;
    for (int i = 0; i < 4; i++) {
        if (i % 2 == 0)
            configure = build_idler(&build, 0, 2 * i, 2 * i + 4, "sh ./configure");
        links[i] = add_job(&build, configure, 2 * i, "gcc conftest.c -o conftest", "", "conftest");
        probes[i] = add_job(&build, configure, 2 * i + 1, "./conftest", "conftest", "");
    }
    build_analyse(&build);
    for (int i = 0; i < 16; i++)
        assert_int_equal(need_of(&build, probes[i / 4], links[i % 4]) != nullptr, i / 4 == i % 4);
}

TEST(sub_makes_are_ordered_by_products_and_not_by_dependency_files)
{
    g_auto(SketchedBuild) build = build_new("make -j1", 3, FILES_ALL);
    for (int i = 0; i < 3; i++) {
        int64_t make = build_idler(&build, 0, i, i + 1, "make part");
        build_makeflags(&build, 1, false);
        sketch_files(build.recording, make, ACCESS_READ, "0.d 1.d");
        const char *const READ[] = {"", "", "0.h"}, *const WROTE[] = {"0.d 0.h", "1.d", ""};
        add_job(&build, make, i, "gcc -c x.c", READ[i], WROTE[i]);
        build_makeflags(&build, 1, false);
    }
    build_analyse(&build);
    assert_null(need_of(&build, 3, 2));
    assert_near(on_many_cores(&build).wall_s, 2);
}

TEST(make_starts_again_after_all_its_jobs)
{
    g_auto(SketchedBuild) build = build_new("make", 3, FILES_ALL);
    add_job(&build, 0, 0, "gcc -MM a.c", "a.c", "a.d");
    sketch_exec(build.recording, 0, 1, nullptr, "make");
    add_job(&build, 0, 1, "gcc -c a.c", "a.c", "a.o");
    add_job(&build, 0, 2, "gcc -c b.c", "b.c", "b.o");
    build_analyse(&build);
    assert_near(on_many_cores(&build).wall_s, 2);
}

TEST(a_free_slot_shows_a_phony_prerequisite_unless_all_are_declared)
{
    for (int is_declared = 0; is_declared < 2; is_declared++) {
        g_auto(SketchedBuild) build = build_new("ninja -j4", 3, FILES_ALL);
        for (int i = 0; i < 3; i++) {
            int64_t job = add_job(&build, 0, i, "gcc -c x.c", "", "");
            if (is_declared)
                sketch_files(build.recording, job, ACCESS_NEEDED, "");
        }
        build_analyse(&build);
        assert_int_equal(build.profile->graph->critical_path->len, is_declared ? 1 : 3);
        /* A wait that the lists do not explain only widens the range. */
        Order loosest = ORDER_COUNT;
        for (int32_t i = 0; i < (int32_t)build.profile->graph->edges->len; i++)
            loosest = MIN(loosest, edge_at(build.profile->graph, i)->order);
        assert_int_equal(loosest, is_declared ? ORDER_TIGHT : ORDER_LOOSE);
    }
}

TEST(a_group_of_prerequisites_stands_for_its_members)
{
    g_auto(SketchedBuild) build = build_new("ninja -j1", 4, FILES_DECLARED);
    int64_t first = add_job(&build, 0, 0, "generate", "", "a.h");
    int64_t second = add_job(&build, 0, 1, "generate", "", "b.h");
    int64_t other = add_job(&build, 0, 2, "generate", "", "c.h");
    sketch_files(build.recording, 0, ACCESS_GROUP, "inner");
    sketch_files(build.recording, 0, ACCESS_MEMBERS, "a.h");
    sketch_files(build.recording, 0, ACCESS_GROUP, "outer");
    sketch_files(build.recording, 0, ACCESS_MEMBERS, "inner b.h outer");
    int64_t compile = build_job(&build, 0, 3, 4, "gcc -c a.c");
    sketch_files(build.recording, compile, ACCESS_NEEDED, "outer");
    build_analyse(&build);
    assert_int_equal(need_of(&build, compile, first)->source, EDGE_DECLARED);
    assert_true(need_of(&build, compile, second) && !need_of(&build, compile, other));
}

TEST(configure_scripts_in_turn_may_be_a_chain_or_not)
{
    g_auto(SketchedBuild) build = build_new("make -j1", 4, FILES_ALL);
    for (int i = 0; i < 4; i++)
        build_job(&build, 0, i, i + 1, "sh part%d/configure", i);
    build_analyse(&build);
    Prediction prediction = on_many_cores(&build);
    assert_true(prediction.low_s <= 1 && prediction.high_s >= 4);
}

TEST(a_driver_that_is_slow_to_fill_a_slot_makes_no_critical_path)
{
    g_auto(SketchedBuild) build = build_new("ninja -j2", 7, FILES_NONE);
    build_job(&build, 0, 0, 4.01, "g++ -c db_test.cc");
    build_job(&build, 0, 0, 4, "g++ -c gmock.cc");
    build_job(&build, 0, 4.011, 7, "ar qc libgmock.a gmock.o");
    build_analyse(&build);
    const GArray *path = build.profile->graph->critical_path;
    assert_int_equal(path->len, 2);
    assert_int_equal(g_array_index(path, int32_t, 0), build.profile->invocations->of_process[2]);
}

/* A generator that names nothing, and a compile whose dependency file lists its header. */
static double wall_s_with_header_from(int64_t modified_unix_s)
{
    g_auto(SketchedBuild) build = build_new("make", 2, FILES_DECLARED);
    build_job(&build, 0, 0, 1, "generate");
    sketch_files(build.recording, build_job(&build, 0, 1, 2, "gcc -c a.c"), ACCESS_READ, "a.h");
    last_use(&build)->is_declared = 1;
    build.recording->files[0].modified_unix_us = modified_unix_s * G_USEC_PER_SEC;
    build_analyse(&build);
    return on_many_cores(&build).wall_s;
}

TEST(a_new_header_whose_maker_is_unknown_keeps_the_guess)
{
    assert_near(wall_s_with_header_from(900), 1);
    assert_near(wall_s_with_header_from(1001), 2);
}

TEST(a_precompiled_header_is_needed_though_no_dependency_file_has_it)
{
    g_auto(SketchedBuild) build = build_new("make", 2, FILES_DECLARED);
    build_job(&build, 0, 0, 1, "g++ all.h");
    sketch_files(build.recording, build_job(&build, 0, 1, 2, "g++ -c a.cc"), ACCESS_READ, "a.cc");
    last_use(&build)->is_declared = 1;
    build_analyse(&build);
    assert_near(on_many_cores(&build).wall_s, 2);
}

TEST(lost_file_events_keep_the_guesses)
{
    g_auto(SketchedBuild) build = build_new("make", 2, FILES_ALL);
    build.recording->run.lost_file_events = 1;
    build_job(&build, 0, 0, 1, "sh -c 'generate > a.h'");
    add_job(&build, 0, 1, "gcc -c a.c", "a.c", "");
    build_analyse(&build);
    assert_near(on_many_cores(&build).wall_s, 2);
}

TEST(a_job_does_not_need_the_build_tool_that_linked_its_program)
{
    g_auto(SketchedBuild) build = build_new("sh ci.sh", 2, FILES_ALL);
    int64_t cargo = build_idler(&build, 0, 0, 2, "cargo build");
    sketch_files(build.recording, cargo, ACCESS_WROTE, "build-script-build");
    last_use(&build)->time_ns = sketch_ns(0.5);
    int64_t script = add_job(&build, cargo, 1, "./build-script-build", "build-script-build", "");
    build_analyse(&build);
    assert_null(need_of(&build, script, cargo));
}

TEST(modules_that_nothing_names_widen_the_range)
{
    g_auto(SketchedBuild) build = build_new("make", 4, FILES_NONE);
    for (int i = 0; i < 4; i++)
        build_job(&build, 0, i, i + 1, "g++ -fmodules -c m%d.cc", i);
    build_analyse(&build);
    Prediction prediction = on_many_cores(&build);
    assert_true(prediction.low_s <= 1 && prediction.high_s >= 4);
}

TEST(modules_that_are_named_make_a_chain)
{
    g_auto(SketchedBuild) build = build_new("make", 4, FILES_NONE);
    build_job(&build, 0, 0, 1, "clang++ -c a.cppm -fmodule-output");
    build_job(&build, 0, 1, 2, "clang++ --precompile b.cppm -fmodule-file=a=a.pcm");
    build_job(&build, 0, 2, 3, "clang++ -c main.cc");
    build_job(&build, 0, 3, 4, "clang++ -c b.pcm");
    build_analyse(&build);
    assert_near(on_many_cores(&build).wall_s, 3);
    assert_int_equal(build.profile->graph->critical_path->len, 3);
}

TEST(compiles_that_all_read_many_generated_headers_get_the_newest)
{
    enum { COUNT = 2000 };
    g_auto(SketchedBuild) build = build_new("make", 2 * COUNT, FILES_ALL);
    for (int i = 0; i < COUNT; i++) {
        g_autofree char *header = g_strdup_printf("%d.h", i);
        add_job(&build, 0, i, "generate", "", header);
    }
    static const uint32_t ALL_HEADERS[] = {0, COUNT - 1};
    for (int i = COUNT; i < 2 * COUNT; i++) {
        sketch_files(build.recording, build_job(&build, 0, i, i + 1, "gcc -c a.c"), ACCESS_READ,
                     "");
        last_use(&build)->files = (FileSet){ALL_HEADERS, 2};
    }
    build_analyse(&build);
    const Needs *needs = build.profile->graph->needs;
    assert_in_range(needs->first[2 * COUNT + 1], COUNT, COUNT * COUNT / 2);
    assert_non_null(need_of(&build, 2 * COUNT, COUNT));
    assert_int_equal(needs->inputs[2 * COUNT], INPUTS_LISTED);
}

TEST(a_hard_link_keeps_the_maker_of_its_file)
{
    g_auto(SketchedBuild) build = build_new("cargo test", 3, FILES_ALL);
    int64_t rustc = add_job(&build, 0, 0, "rustc main.rs -o deps/app-9f", "", "deps/app-9f");
    const char *const PATHS[] = {"deps/app-9f", "app"};
    for (size_t i = 0; i < 2; i++) {
        sketch_files(build.recording, 0, i == 0 ? ACCESS_READ : ACCESS_WROTE, PATHS[i]);
        last_use(&build)->time_ns = sketch_ns(1.5);
        RecordedFile *file = &build.recording->files[build.recording->file_count - 1];
        file->size_bytes = file->modified_unix_us = 4000;
    }
    int64_t user = add_job(&build, 0, 2, "./smoke", "app", "");
    build_analyse(&build);
    assert_non_null(need_of(&build, user, rustc));
}

TEST(a_forced_header_needs_its_precompiled_form)
{
    g_auto(SketchedBuild) build = build_new("make", 2, FILES_DECLARED);
    int64_t header = build_job(&build, 0, 0, 1, "g++ all.h");
    int64_t user = build_job(&build, 0, 1, 2, "g++ -include all.h -c a.cc");
    build_analyse(&build);
    assert_int_equal(need_of(&build, user, header)->source, EDGE_NAMED);
}

TEST(a_jobs_declared_module_is_its_compilers_and_not_its_shells)
{
    g_auto(SketchedBuild) build = build_new("ninja", 2, FILES_DECLARED);
    int64_t shell = build_idler(&build, 0, 0, 1, "sh -c 'g++ -fmodules -c a.cppm'");
    sketch_files(build.recording, shell, ACCESS_WROTE, "a.gcm");
    last_use(&build)->is_declared = true;
    int64_t module = build_job(&build, shell, 0.1, 1, "g++ -fmodules -c a.cppm");
    int64_t user = add_job(&build, 0, 1, "g++ -fmodules -c b.cc", "a.gcm", "");
    build_analyse(&build);
    assert_non_null(need_of(&build, user, module));
    assert_null(need_of(&build, user, shell));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compile_waits_for_the_header_that_it_read_and_for_no_other),
        cmocka_unit_test(a_read_needs_the_latest_write_also_through_a_rename),
        cmocka_unit_test(what_a_driver_touches_up_or_renames_is_still_its_jobs_product),
        cmocka_unit_test(files_that_jobs_merely_share_do_not_order_them),
        cmocka_unit_test(a_probe_needs_the_conftest_that_was_made_for_it),
        cmocka_unit_test(sub_makes_are_ordered_by_products_and_not_by_dependency_files),
        cmocka_unit_test(make_starts_again_after_all_its_jobs),
        cmocka_unit_test(a_free_slot_shows_a_phony_prerequisite_unless_all_are_declared),
        cmocka_unit_test(a_group_of_prerequisites_stands_for_its_members),
        cmocka_unit_test(configure_scripts_in_turn_may_be_a_chain_or_not),
        cmocka_unit_test(a_driver_that_is_slow_to_fill_a_slot_makes_no_critical_path),
        cmocka_unit_test(a_new_header_whose_maker_is_unknown_keeps_the_guess),
        cmocka_unit_test(a_precompiled_header_is_needed_though_no_dependency_file_has_it),
        cmocka_unit_test(lost_file_events_keep_the_guesses),
        cmocka_unit_test(a_job_does_not_need_the_build_tool_that_linked_its_program),
        cmocka_unit_test(modules_that_nothing_names_widen_the_range),
        cmocka_unit_test(modules_that_are_named_make_a_chain),
        cmocka_unit_test(compiles_that_all_read_many_generated_headers_get_the_newest),
        cmocka_unit_test(a_hard_link_keeps_the_maker_of_its_file),
        cmocka_unit_test(a_forced_header_needs_its_precompiled_form),
        cmocka_unit_test(a_jobs_declared_module_is_its_compilers_and_not_its_shells),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

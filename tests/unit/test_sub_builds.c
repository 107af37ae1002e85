/* Build tools that a makefile or a script starts: their order, and where their -j is set. */
#include "report/format/forecast.h"
#include "tests/unit/advice.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

static void add_row(SketchedBuild *build, int64_t process, PrerequisiteKind kind, int64_t earlier)
{
    recording_append(build->recording, TABLE_PREREQUISITE, &(Prerequisite){process, kind, earlier});
}

/* It runs one compile of a second in a folder of its own, under the jobserver of `make -jN`. */
static int64_t add_sub_make(SketchedBuild *build, int64_t parent, int start_s, int jobs)
{
    g_autofree char *folder = g_strdup_printf("/src/part%d", start_s);
    int64_t make = build_idler(build, parent, start_s, start_s + 1, "make part");
    build_makeflags(build, jobs, jobs > 1);
    sketch_process(build->recording,
                   (Sketch){make, start_s, start_s + 1, 1, "gcc -c a.c", .directory = folder});
    build_makeflags(build, jobs, jobs > 1);
    return make;
}

static void assert_best_field(const SketchedBuild *build, const char *key, const char *expected)
{
    g_autoptr(json_object) rows =
        remedies_as_json(build->profile, analysis_remedies(analysis_of(build->profile)));
    json_object *value = json_object_object_get(json_object_array_get_idx(rows, 0), key);
    assert_string_equal(json_object_get_string(value) ?: "null", expected);
}

TEST(jobs_after_a_restart_take_the_new_j_but_wait_for_those_before_it)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 6, 8)};
    add_row(&build, build_job(&build, 0, 0, 2, "gcc -MM a.c"), PREREQUISITE_NO_MORE, UNKNOWN);
    sketch_exec(build.recording, 0, 2, nullptr, "make -j1");
    for (int i = 2; i < 6; i++)
        add_row(&build, build_job(&build, 0, i, i + 1, "gcc -c f%d.c", i), PREREQUISITE_NO_MORE,
                UNKNOWN);
    build_analyse(&build);
    assert_within(predict_s(&build, (Machine){.slots = 8}), 3, 0.05);
}

TEST(a_j_that_the_command_does_not_set_is_advised_where_it_is_set)
{
    static const char *const CASES[][6] = {
        {"make -j2", "make -j1", "-j2 for the inner make", "2", "2", "the inner make"},
        {"ninja -j3", "make", "-j2 for the inner make", "3", "2", "the inner make"},
        {"make", "ninja -j1", "-j2 for the inner ninja", "1", "2", "the inner ninja"},
        {"sh ci.sh", "make -j1", "-j2 for make in ci.sh", "1", "2", "make in ci.sh"},
        {"sh ci.sh", "make", "-j2 for make in ci.sh", "1", "2", "make in ci.sh"},
        {"sh ci.sh 1", "make -j1", "make -j2", "2", "null", "null"},
        {"cmake --build out", "make", "make -j2", "2", "null", "null"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new(CASES[i][0], 6, 2)};
        int64_t inner = build_idler(&build, 0, 0, 6, CASES[i][1]);
        for (int start_s = 0; start_s < 6; start_s++)
            build_job(&build, inner, start_s, start_s + 1, "gcc -c %d.c", start_s);
        conditions_until(build.recording, 6, (Conditions){.used = 1});
        assert_cause(&build, SERIAL_SLOTS, "would help");
        assert_best_remedy(&build, CASES[i][2], 3);
        assert_best_field(&build, "jobs", CASES[i][3]);
        assert_best_field(&build, "inner_jobs", CASES[i][4]);
        assert_best_field(&build, "where", CASES[i][5]);
    }
}

TEST(neither_the_builds_j_nor_more_cores_lift_a_sub_makes_j1)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 4, 1)};
    int64_t inner = build_idler(&build, 0, 0, 4, "make -j1");
    for (int start_s = 0; start_s < 4; start_s++)
        build_job(&build, inner, start_s, start_s + 1, "gcc -c %d.c", start_s);
    build_analyse(&build);
    assert_within(predict_s(&build, (Machine){.cpus = 8, .slots = 8}), 4, 0.02);
}

TEST(a_loop_or_a_recipe_of_independent_sub_makes_is_a_script)
{
    for (int is_loop = 0; is_loop < 2; is_loop++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make -j4", 4, 2)};
        build.recording->run.files = FILES_ALL;
        int64_t parent = is_loop ? build_idler(&build, 0, 0, 4, "sh -c 'for d in a b'") : 0;
        for (int64_t start_s = 0, before = 0; start_s < 4; start_s++) {
            int64_t make = add_sub_make(&build, parent, (int)start_s, 4);
            if (!is_loop && before != 0)
                add_row(&build, make, PREREQUISITE_LINE, before);
            before = make;
        }
        conditions_until(build.recording, 4, (Conditions){.used = 1});
        assert_cause(&build, SERIAL_SCRIPT, "one recipe started independent builds one by one");
        assert_best_remedy(&build, "a target for each sub-build", 2);
        assert_within(predict_s(&build, (Machine){.cpus = 8, .slots = 8}), 4, 0.02);
    }
}

TEST(a_loop_keeps_the_order_of_a_library_and_the_link_that_seeks_it)
{
    static const char *const LINKS[] = {"gcc b.o -L../a -la", "gcc b.o ../a/liba.so",
                                        "gcc b.o -lm"};
    for (size_t i = 0; i < G_N_ELEMENTS(LINKS); i++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("sh all.sh", 2, 2)};
        sketch_process(build.recording, (Sketch){build_idler(&build, 0, 0, 1, "make -j2"), 0, 1, 1,
                                                 "gcc -shared -o liba.so.1", .directory = "/a"});
        sketch_process(build.recording, (Sketch){build_idler(&build, 0, 1, 2, "make -j2"), 1, 2, 1,
                                                 LINKS[i], .directory = "/b"});
        conditions_until(build.recording, 2, (Conditions){.used = 1});
        build_analyse(&build);
        assert_int_equal(build_remedy(&build, REMEDY_LIMIT) != nullptr, i == 2);
    }
}

TEST(a_makefiles_order_is_known_from_a_serial_run)
{
    for (int is_chain = 0; is_chain < 2; is_chain++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 4, 2)};
        for (int64_t start_s = 0, before = 0; start_s < 4; start_s++) {
            int64_t make = add_sub_make(&build, 0, (int)start_s, 1);
            if (is_chain && before != 0)
                add_row(&build, make, PREREQUISITE_RECIPE, before);
            add_row(&build, make, PREREQUISITE_NO_MORE, make);
            before = make;
        }
        build_analyse(&build);
        g_autoptr(Model) model = model_new(build.profile);
        Prediction wide = model_predict(model, (Machine){.cpus = 8, .slots = 8});
        assert_within(wide.wall_s, is_chain ? 4 : 1, 0.02);
        assert_true(wide.high_s < 1.7 * wide.low_s);
        assert_int_equal(build.profile->graph->critical_path->len, is_chain ? 4 : 1);
    }
}

TEST(sub_makes_that_take_turns_for_no_stated_reason_show_a_limit)
{
    for (int is_chain = 0; is_chain < 2; is_chain++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 2, 2)};
        int64_t first = add_sub_make(&build, 0, 0, 2), second = add_sub_make(&build, 0, 1, 2);
        add_row(&build, first, PREREQUISITE_NO_MORE, first);
        if (is_chain)
            add_row(&build, second, PREREQUISITE_RECIPE, first);
        add_row(&build, second, PREREQUISITE_NO_MORE, second);
        conditions_until(build.recording, 2, (Conditions){.used = 1});
        assert_cause(&build, is_chain ? SERIAL_DEPENDENCIES : SERIAL_LIMIT,
                     is_chain ? "dependencies" : ".NOTPARALLEL");
        assert_within(predict_s(&build, (Machine){.cpus = 8, .slots = 8}), 2, 0.02);
    }
}

TEST(a_loop_of_compiles_is_called_by_its_recipe)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 4, 2)};
    int64_t loop = build_idler(&build, 0, 0, 4, "sh -c 'for f in *.c'");
    for (int start_s = 0; start_s < 4; start_s++)
        build_job(&build, loop, start_s, start_s + 1, "gcc -c %d.c", start_s);
    conditions_until(build.recording, 4, (Conditions){.used = 1});
    assert_cause(&build, SERIAL_SCRIPT, "one recipe started independent jobs");
    assert_best_remedy(&build, "2 jobs at once in one recipe", 2);
}

TEST(a_recipe_of_compiles_is_no_faster_at_a_higher_j)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 4, 2)};
    for (int64_t line = 1; line <= 4; line++) {
        build_job(&build, 0, (double)line - 1, (double)line, "gcc -c %d.c", (int)line);
        add_row(&build, line, line > 1 ? PREREQUISITE_LINE : PREREQUISITE_NO_MORE,
                MAX(line - 1, 1));
    }
    conditions_until(build.recording, 4, (Conditions){.used = 1});
    assert_cause(&build, SERIAL_SCRIPT, "one recipe started independent jobs");
    assert_best_remedy(&build, "a target for each gcc, at -j2", 2);
    assert_null(build_remedy(&build, REMEDY_SLOTS));
}

/* Each recipe is `echo`, a compile whose line has no known word, and `ar`. */
TEST(a_line_that_was_not_recognised_is_part_of_the_recipe_around_it)
{
    for (int slots = 1; slots <= 2; slots++) {
        double wall_s = 4.4 / slots;
        g_auto(SketchedBuild) build = {.recording =
                                           sketch_new(slots > 1 ? "make -j2" : "make", wall_s, 2)};
        for (int i = 0; i < 2; i++) {
            double start_s = slots > 1 ? 0.001 * i : 2.2 * i;
            int64_t echo = build_job(&build, 0, start_s, start_s + 0.1, "echo %d", i);
            build_job(&build, 0, start_s + 0.1, start_s + 2.1, "gcc -c a%d.c b%d.c", i, i);
            int64_t ar = build_job(&build, 0, start_s + 2.1, start_s + 2.19, "ar rc %d.a", i);
            add_row(&build, ar, PREREQUISITE_LINE, echo);
        }
        build_analyse(&build);
        assert_int_equal(graph_slots(build.profile->graph), slots);
        assert_within(predict_s(&build, (Machine){.cpus = 1, .slots = 1}), 4.4, 0.03);
        assert_within(predict_s(&build, (Machine){.cpus = 4, .slots = 4}), 2.2, 0.03);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_after_a_restart_take_the_new_j_but_wait_for_those_before_it),
        cmocka_unit_test(a_j_that_the_command_does_not_set_is_advised_where_it_is_set),
        cmocka_unit_test(neither_the_builds_j_nor_more_cores_lift_a_sub_makes_j1),
        cmocka_unit_test(a_loop_or_a_recipe_of_independent_sub_makes_is_a_script),
        cmocka_unit_test(a_loop_keeps_the_order_of_a_library_and_the_link_that_seeks_it),
        cmocka_unit_test(a_makefiles_order_is_known_from_a_serial_run),
        cmocka_unit_test(sub_makes_that_take_turns_for_no_stated_reason_show_a_limit),
        cmocka_unit_test(a_loop_of_compiles_is_called_by_its_recipe),
        cmocka_unit_test(a_recipe_of_compiles_is_no_faster_at_a_higher_j),
        cmocka_unit_test(a_line_that_was_not_recognised_is_part_of_the_recipe_around_it),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

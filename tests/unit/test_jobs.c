#include "tests/unit/builds.h"
#include "tests/unit/unit.h"

static const Job *job_of(const SketchedBuild *build, int64_t process)
{
    const Graph *graph = build->profile->graph;
    return &graph->jobs[graph->job_of_invocation[build->profile->invocations->of_process[process]]];
}

/* An edge that holds in every order, or null. */
static const Edge *needs(const SketchedBuild *build, int64_t reader, int64_t writer)
{
    const Graph *graph = build->profile->graph;
    for (const Edge *edge = edge_at(graph, job_of(build, writer)->first_edge); edge != nullptr;
         edge = edge_at(graph, edge->next)) {
        if (edge->order == ORDER_LOOSE && &graph->jobs[edge->waiter] == job_of(build, reader))
            return edge;
    }
    return nullptr;
}

static void assert_critical_path(const SketchedBuild *build, const int64_t *processes, size_t count)
{
    const GArray *path = build->profile->graph->critical_path;
    assert_int_equal(path->len, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(g_array_index(path, int32_t, i),
                         build->profile->invocations->of_process[processes[i]]);
}

TEST(slots_come_from_the_command_line_or_the_tools_default)
{
    static const struct {
        const char *command;
        int32_t slots;
    } CASES[] = {
        {"make", 1},
        {"make -j8", 8},
        {"make -j 8 all", 8},
        {"make -skj8", 8},
        {"make --jobs=8", 8},
        {"make --jobs 8", 8},
        {"make -j2 -j8", 8},
        {"make -j all", SLOTS_UNLIMITED},
        {"make -Cj8 -fj9", 1},
        {"make -j99999999999999999999", 1},
        {"ninja", 6},
        {"ninja -j0", SLOTS_UNLIMITED},
        {"cargo build", 4},
        {"cargo test -j 3 -- -j9", 3},
        {"cargo build -j default", 4},
        {"ctest", 1},
        {"ctest -j", 4},
        {"ctest --parallel -Q", 4},
        {"ctest -j 3", 3},
        {"go build -p 3", 3},
        {"go build -p=3 -pgo x", 3},
        {"xargs -0P5 tool -P 7", 5},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new(CASES[i].command, 1, 4)};
        build_job(&build, 0, 0, 1, "gcc -c a.c");
        build_analyse(&build);
        if (graph_slots(build.profile->graph) != CASES[i].slots)
            fail_msg("%s: %d", CASES[i].command, graph_slots(build.profile->graph));
    }
}

TEST(a_j_from_the_makefile_shows_in_its_recipes)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 1, 4)};
    build_job(&build, 0, 0, 1, "gcc -c a.c");
    build_makeflags(&build, 6, true);
    build_analyse(&build);
    assert_int_equal(graph_slots(build.profile->graph), 6);
}

TEST(an_unknown_driver_has_as_many_slots_as_it_kept_busy)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("python3 build.py", 4, 4)};
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 3; i++)
            build_job(&build, 0, round, round + 1, "gcc -c f%d%d.c", round, i);
    }
    build_analyse(&build);
    assert_int_equal(graph_slots(build.profile->graph), 3);
}

TEST(a_sub_make_shares_the_jobserver_unless_it_lost_it)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j4", 2, 4)};
    int64_t sharing = build_idler(&build, 0, 0, 2, "make -C a");
    build_makeflags(&build, 4, true);
    int64_t lost = build_idler(&build, 0, 0, 2, "make -C b");
    build_makeflags(&build, 4, true);
    int64_t a = build_job(&build, sharing, 0, 2, "gcc -c a.c");
    build_makeflags(&build, 4, true);
    build_job(&build, lost, 0, 1, "gcc -c c.c");
    int64_t b = build_job(&build, lost, 1, 2, "gcc -c b.c");
    build_makeflags(&build, 1, false);
    build_analyse(&build);
    const Graph *graph = build.profile->graph;
    assert_int_equal(graph->pool_count, 2);
    assert_int_equal(job_of(&build, a)->pool, graph->main_pool);
    assert_true(graph->pools[job_of(&build, b)->pool].lost_jobserver);
    assert_int_equal(graph->pools[graph->main_pool].peak_jobs, 2);
}

TEST(a_pipeline_is_one_job_and_so_are_a_recipes_lines)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 20, 1)};
    int64_t first = 0, second = 0;
    for (int i = 0; i < 5; i++) {
        first = build_job(&build, 0, 3 * i, 3 * i + 2, "generate f%d", i);
        second = build_job(&build, 0, 3 * i + 2, 3 * i + 3, "check f%d", i);
    }
    int64_t shell = build_idler(&build, 0, 15, 20, "sh -c 'yes | head'");
    int64_t left = build_job(&build, shell, 15, 20, "yes");
    int64_t right = build_idler(&build, shell, 15, 20, "head");
    build_analyse(&build);
    assert_ptr_equal(job_of(&build, first), job_of(&build, second));
    assert_ptr_equal(job_of(&build, left), job_of(&build, right));
    assert_int_equal(build.profile->graph->jobs[0].child_count, 6);
}

TEST(outputs_that_are_later_inputs_order_jobs)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 6, 1)};
    int64_t redirected = build_job(&build, 0, 0, 1, "sh -c 'cd gen && echo x >../src/./a.c'");
    int64_t named = build_job(&build, 0, 1, 2, "tables b.c");
    int64_t a = build_job(&build, 0, 2, 3, "gcc -c src/a.c -o a.tmp");
    int64_t moved = build_job(&build, 0, 3, 4, "mv -f a.tmp a.o");
    int64_t b = build_job(&build, 0, 4, 5, "gcc -c b.c");
    int64_t link = build_job(&build, 0, 5, 6, "gcc a.o b.o -o app");
    build_analyse(&build);
    assert_true(needs(&build, a, redirected) && needs(&build, b, named));
    assert_true(needs(&build, moved, a) && needs(&build, link, moved) && needs(&build, link, b));
    assert_false(needs(&build, b, redirected) || needs(&build, b, a));
    assert_int_equal(needs(&build, link, moved)->source, EDGE_NAMED);
}

TEST(generated_headers_and_makefiles_are_needed_though_unnamed)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 4, 1)};
    int64_t configure = build_idler(&build, 0, 0, 1, "sh ./configure");
    build_job(&build, configure, 0, 1, "gcc -c conftest.c");
    int64_t make = build_idler(&build, 0, 1, 4, "make all");
    int64_t header = build_job(&build, make, 1, 2, "sh -c 'gen > tables.h'");
    int64_t manual = build_job(&build, make, 2, 3, "sh -c 'gen > manual.txt'");
    int64_t compile = build_job(&build, make, 3, 4, "gcc -c a.c");
    build_analyse(&build);
    assert_true(needs(&build, make, configure) && needs(&build, compile, header));
    assert_false(needs(&build, compile, manual));
    assert_int_equal(needs(&build, compile, header)->source, EDGE_INFERRED);
}

TEST(a_need_across_sub_makes_orders_the_sub_makes)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 2, 1)};
    int64_t library = build_idler(&build, 0, 0, 1, "make -C lib");
    build_job(&build, library, 0, 1, "ar rc libx.a x.o");
    int64_t program = build_idler(&build, 0, 1, 2, "make -C app");
    build_job(&build, program, 1, 2, "gcc main.o libx.a -o app");
    build_analyse(&build);
    assert_true(needs(&build, program, library));
}

TEST(the_critical_path_follows_jobs_that_waited_beside_a_free_slot)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j4", 6, 4)};
    int64_t first = build_job(&build, 0, 0, 2, "step one");
    build_job(&build, 0, 0, 3.5, "aside");
    int64_t second = build_job(&build, 0, 2, 4, "step two");
    build_job(&build, 0, 2, 2.5, "aside");
    int64_t third = build_job(&build, 0, 4, 6, "step three");
    build_analyse(&build);
    assert_critical_path(&build, (int64_t[]){first, second, third}, 3);
}

TEST(the_critical_path_leaves_out_jobs_that_only_waited_for_a_slot)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("sh -c 'setup; make | tee log'", 8, 1)};
    int64_t setup = build_job(&build, 0, 0, 1, "setup");
    int64_t make = build_idler(&build, 0, 1, 7.99, "make");
    build_idler(&build, 0, 1, 8, "tee log");
    build_job(&build, make, 1, 2, "gcc -c a.c");
    int64_t longest = build_job(&build, make, 2, 5, "gcc -c b.c");
    build_job(&build, make, 5, 6, "gcc -c c.c");
    int64_t link = build_job(&build, make, 6, 7.99, "gcc a.o b.o c.o");
    build_analyse(&build);
    assert_critical_path(&build, (int64_t[]){setup, longest, link}, 3);
}

TEST(make_stops_for_a_shell_call_even_at_one_job)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 4, 1)};
    int64_t first = build_job(&build, 0, 0, 1, "uname -m");
    int64_t second = build_job(&build, 0, 1, 2, "git describe");
    int64_t recipe = build_job(&build, 0, 2, 3.5, "work a");
    build_makeflags(&build, 1, false);
    build_job(&build, 0, 3.5, 4, "work b");
    build_makeflags(&build, 1, false);
    build_analyse(&build);
    assert_critical_path(&build, (int64_t[]){first, second, recipe}, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_come_from_the_command_line_or_the_tools_default),
        cmocka_unit_test(a_j_from_the_makefile_shows_in_its_recipes),
        cmocka_unit_test(an_unknown_driver_has_as_many_slots_as_it_kept_busy),
        cmocka_unit_test(a_sub_make_shares_the_jobserver_unless_it_lost_it),
        cmocka_unit_test(a_pipeline_is_one_job_and_so_are_a_recipes_lines),
        cmocka_unit_test(outputs_that_are_later_inputs_order_jobs),
        cmocka_unit_test(generated_headers_and_makefiles_are_needed_though_unnamed),
        cmocka_unit_test(a_need_across_sub_makes_orders_the_sub_makes),
        cmocka_unit_test(the_critical_path_follows_jobs_that_waited_beside_a_free_slot),
        cmocka_unit_test(the_critical_path_leaves_out_jobs_that_only_waited_for_a_slot),
        cmocka_unit_test(make_stops_for_a_shell_call_even_at_one_job),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

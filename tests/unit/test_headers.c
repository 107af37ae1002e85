/* What headers cost. */
#include "report/analysis/headers/include_tree.h"
#include "tests/unit/cxx_project.h"
#include "tests/unit/unit.h"

TEST(a_cheap_header_costs_what_it_brings_in)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "cheap.h", 0, "<regex>");
    project_add_code(&project, "comments.h", 0, "");
    project_add_compiles(&project, 3, 0.57, "\"cheap.h\" \"comments.h\"",
                         "cheap.h comments.h " REGEX);
    project_add_compiles(&project, 2, 0.025, "\"comments.h\"", "comments.h");
    project_analyse(&project);
    const HeaderCost *cheap = project_cost_of(&project, "cheap.h"),
                     *comments = project_cost_of(&project, "ts.h");
    assert_ptr_equal(cheap, project.costs->items->data);
    assert_within(cheap->parse_s, 1.5, 0.1);
    assert_within(cheap->self_s, 0, 0.01);
    assert_int_equal(comments->compiles, 5);
    assert_near(comments->rebuild_cpu_s, 1.76);
    assert_within(comments->parse_s, 0, 0.01);

    const HeaderCost *inner = project_cost_of(&project, "bits/regex.h");
    assert_true(project_cost_of(&project, "/regex")->is_direct);
    assert_true(!inner->is_direct && inner > comments);
    assert_int_equal(inner->chain->len, 4);
    assert_ptr_equal(inner->chain->pdata[1], cheap->file);
}

TEST(a_line_whose_condition_fails_brings_nothing_in)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "a.h", 0, "?<regex>");
    project_add_compiles(&project, 3, 0.57, "\"a.h\" <regex>", "a.h " REGEX);
    project_add_compiles(&project, 1, 0.025, "\"a.h\"", "a.h");
    project_analyse(&project);
    assert_within(project_cost_of(&project, "a.h")->parse_s, 0, 0.01);
}

TEST(a_name_means_the_file_that_the_compile_read)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "a.h", 0, "\"config.h\"");
    project_add_code(&project, "x/config.h", 0, "<regex>");
    project_add_code(&project, "y/config.h", 0, "");
    project_add_compiles(&project, 1, 0.57, "\"a.h\"", "a.h x/config.h " REGEX);
    project_add_compiles(&project, 3, 0.025, "\"a.h\"", "a.h y/config.h");
    project_analyse(&project);
    assert_within(project_cost_of(&project, "a.h")->parse_s, 0.5, 0.05);
}

TEST(the_compiles_show_the_speed_of_the_host)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_compiles(&project, 10, 1.14, "<regex>", REGEX);
    project_add_compiles(&project, 10, 0.05, "", "");
    project_analyse(&project);
    assert_within(project_cost_of(&project, "/regex")->parse_s, 10, 1);
}

TEST(a_small_header_that_slows_its_readers_takes_the_difference)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "heavy.h", 0, "")->code.evaluations = 1;
    project_add_code(&project, "beside.h", 0.01, "")->code.functions = 1;
    project_add_compiles(&project, 3, 2.57, "<regex> \"heavy.h\" \"beside.h\"",
                         "heavy.h beside.h " REGEX);
    project_add_compiles(&project, 5, 0.57, "<regex>", REGEX);
    project_analyse(&project);
    assert_within(project_cost_of(&project, "heavy.h")->parse_s, 6, 0.5);
    assert_within(project_cost_of(&project, "beside.h")->parse_s, 0.03, 0.02);
}

TEST(so_does_one_that_every_compile_reads)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "heavy.h", 0, "")->code.evaluations = 1;
    project_add_compiles(&project, 4, 1, "\"heavy.h\"", "heavy.h");
    project_analyse(&project);
    assert_within(project_cost_of(&project, "heavy.h")->parse_s, 3.9, 0.1);
}

TEST(slow_sources_are_not_blamed_on_their_header)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "used.h", 0, "")->code.templates = 1;
    for (int cpu_s = 2; cpu_s <= 8; cpu_s *= 2)
        project_add_compiles(&project, 1, cpu_s, "<regex> \"used.h\"", "used.h " REGEX);
    project_add_compiles(&project, 5, 0.57, "<regex>", REGEX);
    project_analyse(&project);
    assert_within(project_cost_of(&project, "used.h")->parse_s, 0, 0.01);
}

TEST(a_large_header_costs_no_more_than_its_readers_leave)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "skipped.h", 2, "");
    project_add_compiles(&project, 3, 0.57, "<regex> \"skipped.h\"", "skipped.h " REGEX);
    project_add_compiles(&project, 5, 0.57, "<regex>", REGEX);
    project_analyse(&project);
    assert_within(project_cost_of(&project, "skipped.h")->parse_s, 0, 0.5);
}

TEST(time_traces_replace_the_estimate)
{
    g_auto(Project) project = project_new("make", 1);
    Recording *recording = project.build.recording;
    project_add_code(&project, "a.h", 0, "<regex>");
    int64_t id = project_add_compile(&project, "clang++ -c @", 1, "\"a.h\"", "a.h " REGEX);
    recording_append(recording, TABLE_TIME_TRACE, &(TimeTrace){id, sketch_ns(0.9)});
    recording_append(recording, TABLE_HEADER_TIME,
                     &(HeaderTime){"/src/a.h", 1, sketch_ns(0.9), sketch_ns(0.7)});
    recording_append(recording, TABLE_HEADER_TIME,
                     &(HeaderTime){"/link/12/regex", 1, sketch_ns(0.2), sketch_ns(0.2)});
    project_analyse(&project);
    assert_near(project_cost_of(&project, "a.h")->parse_s, 0.9);
    assert_near(project_cost_of(&project, "a.h")->self_s, 0.7);
}

TEST(system_headers_that_a_dependency_file_omits_are_followed)
{
    g_auto(Project) project = project_new("make", 1);
    Recording *recording = project.build.recording;
    recording->inputs[0].found_as = "regex";
    recording->inputs[1].found_as = "bits/regex.h";
    recording->inputs[0].search_rank = recording->inputs[1].search_rank = 0;
    project_add_code(&project, "a.h", 0, "<regex>");
    project_add_compile(&project, "g++ -MMD -c @", 0.57, "\"a.h\"", "a.h");
    recording->file_uses[0].is_declared = 1;
    project_analyse(&project);
    assert_within(project_cost_of(&project, "a.h")->parse_s, 0.5, 0.05);
    assert_int_equal(project.costs->partial_compiles, 1);
}

TEST(a_header_without_measures_has_no_parse_time)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_compiles(&project, 2, 1, "", "a.h /usr/lib/libc.so.6");
    project_analyse(&project);
    assert_int_equal(project.costs->items->len, 1);
    assert_near(project_cost_of(&project, "a.h")->rebuild_cpu_s, 2);
    assert_true(isnan(project_cost_of(&project, "a.h")->parse_s));
}

TEST(a_cache_hit_does_not_show_what_touching_a_header_costs)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "hit.h", 0, "");
    project_add_compile(&project, "ccache g++ -c @", 0.01, "\"hit.h\" <regex>", "hit.h " REGEX);
    project_add_compiles(&project, 1, 0.57, "<regex>", REGEX);
    project_analyse(&project);
    assert_int_equal(project.costs->cached_compiles, 1);
    assert_true(isnan(project_cost_of(&project, "hit.h")->rebuild_cpu_s));
    assert_int_equal(project_cost_of(&project, "/regex")->compiles, 2);
    assert_near(project_cost_of(&project, "/regex")->rebuild_cpu_s, 0.57);
}

/* "a.h/regex" for a node beneath a.h. */
static double tree_time_s(const GArray *nodes, const char *chain)
{
    for (guint i = 1; i < nodes->len; i++) {
        g_autoptr(GString) names = g_string_new(nullptr);
        const IncludeNode *all = (const IncludeNode *)nodes->data;
        for (const IncludeNode *node = &all[i]; node != all; node = &all[node->parent])
            g_string_prepend(names, node->header ? strrchr(node->header->file->path, '/') : "/?");
        if (g_str_equal(names->str + 1, chain))
            return all[i].parse_s;
    }
    return NAN;
}

TEST(the_include_tree_counts_a_header_once_under_its_shortest_chain)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "a.h", 0.1, "<regex>");
    project_add_code(&project, "lost.h", 0.1, "");
    project_add_compiles(&project, 6, 0.62, "\"a.h\"", "a.h " REGEX);
    project_add_compiles(&project, 2, 0.72, "\"a.h\" <regex>", "a.h lost.h " REGEX);
    project_analyse(&project);
    g_autoptr(GArray) nodes = include_tree_find(project.times, project.costs, 0);
    double regex_s = project_cost_of(&project, "/regex")->parse_s;
    assert_near(tree_time_s(nodes, "a.h/regex"), regex_s * 6 / 8);
    assert_near(tree_time_s(nodes, "regex"), regex_s * 2 / 8);
    assert_near(tree_time_s(nodes, "?/lost.h"), project_cost_of(&project, "lost.h")->parse_s);
    assert_near(tree_time_s(nodes, "a.h") + tree_time_s(nodes, "regex") + tree_time_s(nodes, "?"),
                project.costs->parse_s);

    g_autoptr(GArray) large = include_tree_find(project.times, project.costs, 0.3);
    assert_near(tree_time_s(large, "a.h/regex"), regex_s * 6 / 8);
    assert_true(isnan(tree_time_s(large, "regex")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_include_tree_counts_a_header_once_under_its_shortest_chain),
        cmocka_unit_test(a_cheap_header_costs_what_it_brings_in),
        cmocka_unit_test(a_line_whose_condition_fails_brings_nothing_in),
        cmocka_unit_test(a_name_means_the_file_that_the_compile_read),
        cmocka_unit_test(the_compiles_show_the_speed_of_the_host),
        cmocka_unit_test(a_small_header_that_slows_its_readers_takes_the_difference),
        cmocka_unit_test(so_does_one_that_every_compile_reads),
        cmocka_unit_test(slow_sources_are_not_blamed_on_their_header),
        cmocka_unit_test(a_large_header_costs_no_more_than_its_readers_leave),
        cmocka_unit_test(time_traces_replace_the_estimate),
        cmocka_unit_test(system_headers_that_a_dependency_file_omits_are_followed),
        cmocka_unit_test(a_header_without_measures_has_no_parse_time),
        cmocka_unit_test(a_cache_hit_does_not_show_what_touching_a_header_costs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

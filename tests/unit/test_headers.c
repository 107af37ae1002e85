/* What headers cost, and which targets get a precompiled one. */
#include <string.h>

#include "report/analysis/headers/header_costs.h"
#include "report/analysis/headers/include_tree.h"
#include "report/analysis/headers/precompiled.h"
#include "tests/unit/advice.h"
#include "tests/unit/unit.h"
#include "toolchains/precompiled_headers.h"

#define LIBRARY "/usr/include/c++/12/"

typedef struct {
    SketchedBuild build;
    double end_s; /* of the latest compile */
    Units *units;
    ParseTimes *times;
    HeaderCosts *costs;
    Precompilations *precompilations;
} Project;

static void project_clear(Project *project)
{
    precompilations_free(project->precompilations);
    header_costs_free(project->costs);
    parse_times_free(project->times);
    units_free(project->units);
    build_clear(&project->build);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Project, project_clear)

/* A guarded file that typically takes so long to parse. */
static Input *add_code(Project *project, const char *path, double parse_s, const char *includes)
{
    Input *input = sketch_input(project->build.recording, path, 1, includes);
    input->code = (CodeMeasures){.tokens = 1'000'000};
    input->code = (CodeMeasures){
        .tokens = 1 + llround(1e6 * parse_s / typical_parse_s(&input->code, DIALECT_CXX)),
        .is_guarded = 1};
    return input;
}

/* Its library has <regex>, which takes half a second with the header beneath it. */
static Project project_new(const char *command, int cpus)
{
    Project project = {.build.recording = sketch_new(command, 0, cpus)};
    project.build.recording->run.files = FILES_ALL;
    add_code(&project, LIBRARY "regex", 0.1, "<bits/regex.h>");
    add_code(&project, LIBRARY "bits/regex.h", 0.4, "");
    return project;
}

#define REGEX LIBRARY "regex " LIBRARY "bits/regex.h"

/* Compiles a new small source, after the one before. `command` has an @ for its name. */
static int64_t add_compile_by(Project *project, const char *command, double cpu_s,
                              const char *includes, const char *headers)
{
    g_autofree char *source = g_strdup_printf("f%zu.cc", project->build.recording->process_count);
    g_autoptr(GString) line = g_string_new(command);
    g_string_replace(line, "@", source, 0);
    add_code(project, source, 0, includes)->code.tokens = 200;
    int64_t id =
        build_job(&project->build, 0, project->end_s, project->end_s + cpu_s, "%s", line->str);
    project->end_s += cpu_s;
    g_autofree char *paths = g_strdup_printf("%s %s", source, headers);
    sketch_files(project->build.recording, id, ACCESS_READ, g_strchomp(paths));
    return id;
}

static void add_compiles(Project *project, int count, double cpu_s, const char *includes,
                         const char *headers)
{
    for (int i = 0; i < count; i++)
        add_compile_by(project, "g++ -c @ -o @.o", cpu_s, includes, headers);
}

static void analyse(Project *project)
{
    Recording *recording = project->build.recording;
    recording->run.wall_ns = recording->processes[0].end_ns = sketch_ns(project->end_s);
    build_analyse(&project->build);
    project->units = units_find(project->build.profile->invocations);
    project->times = parse_times_estimate(project->units);
    project->costs = header_costs_find(project->times, SIZE_MAX);
    project->precompilations = precompilations_find(project->times, project->build.profile);
}

static const HeaderCost *cost_of(const Project *project, const char *ending)
{
    for (guint i = 0; i < project->costs->items->len; i++) {
        const HeaderCost *cost = &g_array_index(project->costs->items, HeaderCost, i);
        if (g_str_has_suffix(cost->file->path, ending))
            return cost;
    }
    fail_msg("no header %s", ending);
    return nullptr;
}

static void assert_obstacle(Project *project, Obstacle obstacle)
{
    analyse(project);
    assert_int_equal(precompilation_at(project->precompilations, 0)->obstacle, obstacle);
    assert_null(finding_of(project->build.profile, "precompiled_header"));
}

static void assert_edits(const Project *project, const char *expected)
{
    assert_int_equal(project->precompilations->suggested_count, 1);
    g_autoptr(GArray) edits =
        precompilation_edits(precompilation_at(project->precompilations, 0), project->units);
    g_autoptr(GString) text = g_string_new("");
    for (const Edit *edit = (Edit *)edits->data; edit < (Edit *)edits->data + edits->len; edit++) {
        for (guint i = 0; i < edit->lines->len; i++)
            g_string_append_printf(text, "%s\n", (char *)edit->lines->pdata[i]);
    }
    if (strstr(text->str, expected) == nullptr)
        fail_msg("no \"%s\" in:\n%s", expected, text->str);
}

TEST(a_cheap_header_costs_what_it_brings_in)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "cheap.h", 0, "<regex>");
    add_code(&project, "comments.h", 0, "");
    add_compiles(&project, 3, 0.57, "\"cheap.h\" \"comments.h\"", "cheap.h comments.h " REGEX);
    add_compiles(&project, 2, 0.025, "\"comments.h\"", "comments.h");
    analyse(&project);
    const HeaderCost *cheap = cost_of(&project, "cheap.h"), *comments = cost_of(&project, "ts.h");
    assert_ptr_equal(cheap, project.costs->items->data);
    assert_within(cheap->parse_s, 1.5, 0.1);
    assert_within(cheap->self_s, 0, 0.01);
    assert_int_equal(comments->compiles, 5);
    assert_near(comments->rebuild_cpu_s, 1.76);
    assert_within(comments->parse_s, 0, 0.01);

    const HeaderCost *inner = cost_of(&project, "bits/regex.h");
    assert_true(cost_of(&project, "/regex")->is_direct);
    assert_true(!inner->is_direct && inner > comments);
    assert_int_equal(inner->chain->len, 4);
    assert_ptr_equal(inner->chain->pdata[1], cheap->file);
}

TEST(a_line_whose_condition_fails_brings_nothing_in)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "a.h", 0, "?<regex>");
    add_compiles(&project, 3, 0.57, "\"a.h\" <regex>", "a.h " REGEX);
    add_compiles(&project, 1, 0.025, "\"a.h\"", "a.h");
    analyse(&project);
    assert_within(cost_of(&project, "a.h")->parse_s, 0, 0.01);
}

TEST(a_name_means_the_file_that_the_compile_read)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "a.h", 0, "\"config.h\"");
    add_code(&project, "x/config.h", 0, "<regex>");
    add_code(&project, "y/config.h", 0, "");
    add_compiles(&project, 1, 0.57, "\"a.h\"", "a.h x/config.h " REGEX);
    add_compiles(&project, 3, 0.025, "\"a.h\"", "a.h y/config.h");
    analyse(&project);
    assert_within(cost_of(&project, "a.h")->parse_s, 0.5, 0.05);
}

TEST(the_compiles_show_the_speed_of_the_host)
{
    g_auto(Project) project = project_new("make", 1);
    add_compiles(&project, 10, 1.14, "<regex>", REGEX);
    add_compiles(&project, 10, 0.05, "", "");
    analyse(&project);
    assert_within(cost_of(&project, "/regex")->parse_s, 10, 1);
}

TEST(a_small_header_that_slows_its_readers_takes_the_difference)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "heavy.h", 0, "")->code.evaluations = 1;
    add_code(&project, "beside.h", 0.01, "")->code.functions = 1;
    add_compiles(&project, 3, 2.57, "<regex> \"heavy.h\" \"beside.h\"", "heavy.h beside.h " REGEX);
    add_compiles(&project, 5, 0.57, "<regex>", REGEX);
    analyse(&project);
    assert_within(cost_of(&project, "heavy.h")->parse_s, 6, 0.5);
    assert_within(cost_of(&project, "beside.h")->parse_s, 0.03, 0.02);
}

TEST(so_does_one_that_every_compile_reads)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "heavy.h", 0, "")->code.evaluations = 1;
    add_compiles(&project, 4, 1, "\"heavy.h\"", "heavy.h");
    analyse(&project);
    assert_within(cost_of(&project, "heavy.h")->parse_s, 3.9, 0.1);
}

TEST(slow_sources_are_not_blamed_on_their_header)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "used.h", 0, "")->code.templates = 1;
    for (int cpu_s = 2; cpu_s <= 8; cpu_s *= 2)
        add_compiles(&project, 1, cpu_s, "<regex> \"used.h\"", "used.h " REGEX);
    add_compiles(&project, 5, 0.57, "<regex>", REGEX);
    analyse(&project);
    assert_within(cost_of(&project, "used.h")->parse_s, 0, 0.01);
}

TEST(a_large_header_costs_no_more_than_its_readers_leave)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "skipped.h", 2, "");
    add_compiles(&project, 3, 0.57, "<regex> \"skipped.h\"", "skipped.h " REGEX);
    add_compiles(&project, 5, 0.57, "<regex>", REGEX);
    analyse(&project);
    assert_within(cost_of(&project, "skipped.h")->parse_s, 0, 0.5);
}

TEST(time_traces_replace_the_estimate)
{
    g_auto(Project) project = project_new("make", 1);
    Recording *recording = project.build.recording;
    add_code(&project, "a.h", 0, "<regex>");
    int64_t id = add_compile_by(&project, "clang++ -c @", 1, "\"a.h\"", "a.h " REGEX);
    recording_append(recording, TABLE_TIME_TRACE, &(TimeTrace){id, sketch_ns(0.9)});
    recording_append(recording, TABLE_HEADER_TIME,
                     &(HeaderTime){"/src/a.h", 1, sketch_ns(0.9), sketch_ns(0.7)});
    recording_append(recording, TABLE_HEADER_TIME,
                     &(HeaderTime){"/link/12/regex", 1, sketch_ns(0.2), sketch_ns(0.2)});
    analyse(&project);
    assert_near(cost_of(&project, "a.h")->parse_s, 0.9);
    assert_near(cost_of(&project, "a.h")->self_s, 0.7);
}

TEST(system_headers_that_a_dependency_file_omits_are_followed)
{
    g_auto(Project) project = project_new("make", 1);
    Recording *recording = project.build.recording;
    recording->inputs[0].found_as = "regex";
    recording->inputs[1].found_as = "bits/regex.h";
    recording->inputs[0].search_rank = recording->inputs[1].search_rank = 0;
    add_code(&project, "a.h", 0, "<regex>");
    add_compile_by(&project, "g++ -MMD -c @", 0.57, "\"a.h\"", "a.h");
    recording->file_uses[0].is_declared = 1;
    analyse(&project);
    assert_within(cost_of(&project, "a.h")->parse_s, 0.5, 0.05);
    assert_int_equal(project.costs->partial_compiles, 1);
}

TEST(a_header_without_measures_has_no_parse_time)
{
    g_auto(Project) project = project_new("make", 1);
    add_compiles(&project, 2, 1, "", "a.h /usr/lib/libc.so.6");
    analyse(&project);
    assert_int_equal(project.costs->items->len, 1);
    assert_near(cost_of(&project, "a.h")->rebuild_cpu_s, 2);
    assert_true(isnan(cost_of(&project, "a.h")->parse_s));
}

TEST(a_precompiled_header_is_a_remedy_with_lines_for_make)
{
    g_auto(Project) project = project_new("make", 1);
    for (int i = 0; i < 10; i++)
        add_compile_by(&project, "g++ -DA='$ b' -MD -c @ -o @.o", 0.57, "<regex>", REGEX);
    analyse(&project);
    const CompilerTimes *gcc = compiler_times_of("g++");
    double gain_s = 0.5 * (10 * (1 - gcc->load_share) - gcc->precompile_factor);
    assert_within(precompilation_at(project.precompilations, 0)->gain_s, gain_s, 0.2);
    assert_within(build_remedy(&project.build, REMEDY_CURE)->prediction.wall_s, 5.7 - gain_s, 0.2);
    assert_edits(&project, "#include <regex>\nPCH_USERS := f1.cc.o f2.cc.o");
    assert_edits(&project, "; g++ '-DA=$$ b' -x c++-header -c src_pch.hpp -o src_pch.hpp.gch");
}

/* A compile of 0.57 s, to which libtool's own shell adds 0.3 s. */
static void add_libtool_compile(Project *project, bool makes_two_objects)
{
    Recording *recording = project->build.recording;
    g_autofree char *source = g_strdup_printf("f%zu.cc", recording->process_count);
    add_code(project, source, 0, "<regex>")->code.tokens = 200;
    g_autofree char *paths = g_strdup_printf("%s " REGEX, source);
    double start_s = project->end_s;
    project->end_s += 0.3 + 0.57 * (1 + makes_two_objects);
    int64_t libtool = build_job(&project->build, 0, start_s, project->end_s,
                                "bash ./libtool --mode=compile g++ -c %s", source);
    recording->processes[libtool].usage.cpu_ns = sketch_ns(0.3);
    for (int i = 0; i <= makes_two_objects; i++) {
        double from_s = start_s + 0.3 + 0.57 * i;
        int64_t id = build_job(&project->build, libtool, from_s, from_s + 0.57,
                               "g++ -c %s -o sub/%s%s.o", source, i == 0 ? ".libs/" : "", source);
        sketch_files(recording, id, ACCESS_READ, paths);
    }
}

TEST(libtool_s_rules_get_the_lines_and_its_time_is_not_the_headers)
{
    g_auto(Project) project = project_new("make", 1);
    for (int i = 0; i < 10; i++)
        add_libtool_compile(&project, false);
    analyse(&project);
    assert_edits(&project, "PCH_USERS := sub/f1.cc.lo sub/f3.cc.lo");
    assert_within(cost_of(&project, "/regex")->parse_s, 5, 0.3);
    assert_near(cost_of(&project, "/regex")->rebuild_cpu_s, 8.7);
}

TEST(none_serves_both_of_libtool_s_objects)
{
    g_auto(Project) project = project_new("make", 1);
    for (int i = 0; i < 10; i++)
        add_libtool_compile(&project, true);
    assert_obstacle(&project, OBSTACLE_LAUNCHER);
}

TEST(clang_gains_more_and_instantiates_templates_in_the_header)
{
    double saved_s[2];
    for (int is_clang = 0; is_clang < 2; is_clang++) {
        g_auto(Project) project = project_new("make", 1);
        for (int i = 0; i < 10; i++)
            add_compile_by(&project, is_clang ? "clang++-22 -c @" : "g++ -c @", 0.57, "<regex>",
                           REGEX);
        analyse(&project);
        assert_edits(&project, is_clang ? "-22 -fpch-instantiate-templates -x" : "; g++ -x");
        saved_s[is_clang] = precompilation_at(project.precompilations, 0)->saved_cpu_s;
    }
    assert_true(saved_s[1] > 1.25 * saved_s[0]);
}

#define BY_CMAKE "g++ -c @ -o CMakeFiles/core.dir/@.o"

TEST(the_project_s_own_headers_are_precompiled_only_if_all_read_them)
{
    g_auto(Project) project = project_new("ninja -j1", 1);
    add_code(&project, "config.h", 0, "");
    add_code(&project, "most.h", 0.3, "<regex>");
    for (int i = 0; i < 10; i++)
        add_compile_by(&project, BY_CMAKE, 0.9, "\"config.h\" \"most.h\"",
                       "config.h most.h " REGEX);
    add_compile_by(&project, BY_CMAKE, 0.02, "\"config.h\"", "config.h");
    add_compile_by(&project, BY_CMAKE, 0.57, "#<regex>", REGEX);
    analyse(&project);
    assert_edits(&project,
                 "target_precompile_headers(core PRIVATE\n  \"/src/config.h\"\n  <regex>)\n"
                 "set_source_files_properties(\"/src/f12.cc\"");
}

TEST(a_generated_header_is_not_precompiled_unless_configuring_made_it)
{
    for (int is_configured = 0; is_configured < 2; is_configured++) {
        g_auto(Project) project = project_new("make", 1);
        int64_t maker = build_job(&project.build, 0, 0, 1, is_configured ? "sh configure" : "gen");
        sketch_files(project.build.recording, maker, ACCESS_WROTE, "made.h");
        add_code(&project, "made.h", 0, "<regex>");
        project.end_s = 1;
        add_compiles(&project, 10, 0.57, "\"made.h\"", "made.h " REGEX);
        analyse(&project);
        assert_edits(&project, is_configured ? "#include \"/src/made.h\"\nPCH" : "<regex>\nPCH");
    }
}

TEST(a_name_relative_to_its_includer_becomes_a_path)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "/all.h", 0, "<regex>");
    add_compiles(&project, 10, 0.57, "\"../all.h\"", "/all.h " REGEX);
    analyse(&project);
    assert_edits(&project, "#include \"/all.h\"\nPCH");
}

TEST(meson_gets_a_header_and_an_argument)
{
    g_auto(Project) project = project_new("ninja -j1", 1);
    for (int i = 0; i < 10; i++)
        add_compile_by(&project, "c++ -c @ -o libcore.a.p/@.o", 0.57, "<regex>", REGEX);
    analyse(&project);
    assert_edits(&project, "#include <regex>\ncpp_pch: 'pch/libcore.a_pch.hpp',");
}

TEST(a_target_that_cannot_use_one_gets_the_reason)
{
    static const struct {
        const char *usual, *last;
        Obstacle obstacle;
    } CASES[] = {
        {"g++ -c @", "g++ -DLAST -c @", OBSTACLE_FLAGS_DIFFER},
        {"g++ -include cmake_pch.hxx -c @", nullptr, OBSTACLE_HAS_ONE},
        {"g++ -include config.h -c @", nullptr, OBSTACLE_FORCED_HEADER},
        {"ccache g++ -c @", nullptr, OBSTACLE_LAUNCHER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(Project) project = project_new("make", 1);
        for (int n = 0; n < 10; n++)
            add_compile_by(&project, n == 9 && CASES[i].last ? CASES[i].last : CASES[i].usual, 0.57,
                           "<regex>", REGEX);
        assert_obstacle(&project, CASES[i].obstacle);
    }
}

TEST(none_pays_where_the_sources_take_the_time)
{
    g_auto(Project) project = project_new("make", 1);
    add_compiles(&project, 10, 6, "<regex>", REGEX);
    assert_obstacle(&project, OBSTACLE_NO_GAIN);
}

TEST(none_pays_where_every_compile_has_a_core)
{
    g_auto(Project) project = project_new("make -j16", 16);
    for (int i = 0; i < 10; i++) {
        project.end_s = 0;
        add_compiles(&project, 1, 0.57, "<regex>", REGEX);
    }
    assert_obstacle(&project, OBSTACLE_NO_WALL_GAIN);
}

TEST(a_cache_hit_does_not_show_what_touching_a_header_costs)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "hit.h", 0, "");
    add_compile_by(&project, "ccache g++ -c @", 0.01, "\"hit.h\" <regex>", "hit.h " REGEX);
    add_compiles(&project, 1, 0.57, "<regex>", REGEX);
    analyse(&project);
    assert_int_equal(project.costs->cached_compiles, 1);
    assert_true(isnan(cost_of(&project, "hit.h")->rebuild_cpu_s));
    assert_int_equal(cost_of(&project, "/regex")->compiles, 2);
    assert_near(cost_of(&project, "/regex")->rebuild_cpu_s, 0.57);
}

TEST(a_precompiled_header_is_parsed_once_but_rebuilds_its_users)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "all.h", 0, "<regex>");
    sketch_files(project.build.recording, build_job(&project.build, 0, 0, 1, "g++ -c all.h"),
                 ACCESS_READ, "all.h " REGEX);
    project.end_s = 1;
    add_compiles(&project, 10, 0.17, "\"all.h\"", "all.h.gch");
    assert_obstacle(&project, OBSTACLE_HAS_ONE);
    const HeaderCost *regex = cost_of(&project, "/regex");
    assert_int_equal(regex->compiles, 11);
    assert_near(regex->rebuild_cpu_s, 2.7);
    assert_within(regex->parse_s, 0.5, 0.05);
}

TEST(a_costly_header_shows_beside_clang_s_precompiled_one)
{
    g_auto(Project) project = project_new("make", 1);
    add_code(&project, "all.h", 0, "<regex>");
    add_code(&project, "heavy.h", 0, "")->code.evaluations = 1;
    int64_t maker = build_job(&project.build, 0, 0, 1, "clang++ -c all.h -o out/all.h.pch");
    sketch_files(project.build.recording, maker, ACCESS_READ, "all.h " REGEX);
    project.end_s = 1;
    for (int i = 0; i < 8; i++)
        add_compile_by(&project, "clang++ -include-pch out/all.h.pch -c @", i < 3 ? 1.17 : 0.17,
                       i < 3 ? "\"heavy.h\"" : "", i < 3 ? "heavy.h" : "");
    assert_obstacle(&project, OBSTACLE_HAS_ONE);
    assert_int_equal(cost_of(&project, "/regex")->compiles, 9);
    assert_within(cost_of(&project, "heavy.h")->parse_s, 3, 0.3);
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
    add_code(&project, "a.h", 0.1, "<regex>");
    add_code(&project, "lost.h", 0.1, "");
    add_compiles(&project, 6, 0.62, "\"a.h\"", "a.h " REGEX);
    add_compiles(&project, 2, 0.72, "\"a.h\" <regex>", "a.h lost.h " REGEX);
    analyse(&project);
    g_autoptr(GArray) nodes = include_tree_find(project.times, project.costs, 0);
    double regex_s = cost_of(&project, "/regex")->parse_s;
    assert_near(tree_time_s(nodes, "a.h/regex"), regex_s * 6 / 8);
    assert_near(tree_time_s(nodes, "regex"), regex_s * 2 / 8);
    assert_near(tree_time_s(nodes, "?/lost.h"), cost_of(&project, "lost.h")->parse_s);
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
        cmocka_unit_test(a_precompiled_header_is_a_remedy_with_lines_for_make),
        cmocka_unit_test(the_project_s_own_headers_are_precompiled_only_if_all_read_them),
        cmocka_unit_test(a_generated_header_is_not_precompiled_unless_configuring_made_it),
        cmocka_unit_test(libtool_s_rules_get_the_lines_and_its_time_is_not_the_headers),
        cmocka_unit_test(none_serves_both_of_libtool_s_objects),
        cmocka_unit_test(clang_gains_more_and_instantiates_templates_in_the_header),
        cmocka_unit_test(a_name_relative_to_its_includer_becomes_a_path),
        cmocka_unit_test(meson_gets_a_header_and_an_argument),
        cmocka_unit_test(a_target_that_cannot_use_one_gets_the_reason),
        cmocka_unit_test(none_pays_where_the_sources_take_the_time),
        cmocka_unit_test(none_pays_where_every_compile_has_a_core),
        cmocka_unit_test(a_cache_hit_does_not_show_what_touching_a_header_costs),
        cmocka_unit_test(a_precompiled_header_is_parsed_once_but_rebuilds_its_users),
        cmocka_unit_test(a_costly_header_shows_beside_clang_s_precompiled_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

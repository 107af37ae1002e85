/* Which targets get a precompiled header, and the lines that add it. */
#include "tests/unit/advice.h"
#include "tests/unit/cxx_project.h"
#include "tests/unit/unit.h"
#include "toolchains/precompiled_headers.h"

static void assert_obstacle(Project *project, Obstacle obstacle)
{
    project_analyse(project);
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
    assert_contains(text->str, expected);
}

TEST(a_precompiled_header_is_a_remedy_with_lines_for_make)
{
    g_auto(Project) project = project_new("make", 1);
    for (int i = 0; i < 10; i++)
        project_add_compile(&project, "g++ -DA='$ b' -MD -c @ -o @.o", 0.57, "<regex>", REGEX);
    project_analyse(&project);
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
    project_add_code(project, source, 0, "<regex>")->code.tokens = 200;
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
    project_analyse(&project);
    assert_edits(&project, "PCH_USERS := sub/f1.cc.lo sub/f3.cc.lo");
    assert_within(project_cost_of(&project, "/regex")->parse_s, 5, 0.3);
    assert_near(project_cost_of(&project, "/regex")->rebuild_cpu_s, 8.7);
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
            project_add_compile(&project, is_clang ? "clang++-22 -c @" : "g++ -c @", 0.57,
                                "<regex>", REGEX);
        project_analyse(&project);
        assert_edits(&project, is_clang ? "-22 -fpch-instantiate-templates -x" : "; g++ -x");
        saved_s[is_clang] = precompilation_at(project.precompilations, 0)->saved_cpu_s;
    }
    assert_true(saved_s[1] > 1.25 * saved_s[0]);
}

#define BY_CMAKE "g++ -c @ -o CMakeFiles/core.dir/@.o"

TEST(the_project_s_own_headers_are_precompiled_only_if_all_read_them)
{
    g_auto(Project) project = project_new("ninja -j1", 1);
    project_add_code(&project, "config.h", 0, "");
    project_add_code(&project, "most.h", 0.3, "<regex>");
    for (int i = 0; i < 10; i++)
        project_add_compile(&project, BY_CMAKE, 0.9, "\"config.h\" \"most.h\"",
                            "config.h most.h " REGEX);
    project_add_compile(&project, BY_CMAKE, 0.02, "\"config.h\"", "config.h");
    project_add_compile(&project, BY_CMAKE, 0.57, "#<regex>", REGEX);
    project_analyse(&project);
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
        project_add_code(&project, "made.h", 0, "<regex>");
        project.end_s = 1;
        project_add_compiles(&project, 10, 0.57, "\"made.h\"", "made.h " REGEX);
        project_analyse(&project);
        assert_edits(&project, is_configured ? "#include \"/src/made.h\"\nPCH" : "<regex>\nPCH");
    }
}

TEST(a_name_relative_to_its_includer_becomes_a_path)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "/all.h", 0, "<regex>");
    project_add_compiles(&project, 10, 0.57, "\"../all.h\"", "/all.h " REGEX);
    project_analyse(&project);
    assert_edits(&project, "#include \"/all.h\"\nPCH");
}

TEST(meson_gets_a_header_and_an_argument)
{
    g_auto(Project) project = project_new("ninja -j1", 1);
    for (int i = 0; i < 10; i++)
        project_add_compile(&project, "c++ -c @ -o libcore.a.p/@.o", 0.57, "<regex>", REGEX);
    project_analyse(&project);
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
            project_add_compile(&project, n == 9 && CASES[i].last ? CASES[i].last : CASES[i].usual,
                                0.57, "<regex>", REGEX);
        assert_obstacle(&project, CASES[i].obstacle);
    }
}

TEST(none_pays_where_the_sources_take_the_time)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_compiles(&project, 10, 6, "<regex>", REGEX);
    assert_obstacle(&project, OBSTACLE_NO_GAIN);
}

TEST(none_pays_where_every_compile_has_a_core)
{
    g_auto(Project) project = project_new("make -j16", 16);
    for (int i = 0; i < 10; i++) {
        project.end_s = 0;
        project_add_compiles(&project, 1, 0.57, "<regex>", REGEX);
    }
    assert_obstacle(&project, OBSTACLE_NO_WALL_GAIN);
}

TEST(a_precompiled_header_is_parsed_once_but_rebuilds_its_users)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "all.h", 0, "<regex>");
    sketch_files(project.build.recording, build_job(&project.build, 0, 0, 1, "g++ -c all.h"),
                 ACCESS_READ, "all.h " REGEX);
    project.end_s = 1;
    project_add_compiles(&project, 10, 0.17, "\"all.h\"", "all.h.gch");
    assert_obstacle(&project, OBSTACLE_HAS_ONE);
    const HeaderCost *regex = project_cost_of(&project, "/regex");
    assert_int_equal(regex->compiles, 11);
    assert_near(regex->rebuild_cpu_s, 2.7);
    assert_within(regex->parse_s, 0.5, 0.05);
}

TEST(a_costly_header_shows_beside_clang_s_precompiled_one)
{
    g_auto(Project) project = project_new("make", 1);
    project_add_code(&project, "all.h", 0, "<regex>");
    project_add_code(&project, "heavy.h", 0, "")->code.evaluations = 1;
    int64_t maker = build_job(&project.build, 0, 0, 1, "clang++ -c all.h -o out/all.h.pch");
    sketch_files(project.build.recording, maker, ACCESS_READ, "all.h " REGEX);
    project.end_s = 1;
    for (int i = 0; i < 8; i++)
        project_add_compile(&project, "clang++ -include-pch out/all.h.pch -c @",
                            i < 3 ? 1.17 : 0.17, i < 3 ? "\"heavy.h\"" : "",
                            i < 3 ? "heavy.h" : "");
    assert_obstacle(&project, OBSTACLE_HAS_ONE);
    assert_int_equal(project_cost_of(&project, "/regex")->compiles, 9);
    assert_within(project_cost_of(&project, "heavy.h")->parse_s, 3, 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_precompiled_header_is_a_remedy_with_lines_for_make),
        cmocka_unit_test(libtool_s_rules_get_the_lines_and_its_time_is_not_the_headers),
        cmocka_unit_test(none_serves_both_of_libtool_s_objects),
        cmocka_unit_test(clang_gains_more_and_instantiates_templates_in_the_header),
        cmocka_unit_test(the_project_s_own_headers_are_precompiled_only_if_all_read_them),
        cmocka_unit_test(a_generated_header_is_not_precompiled_unless_configuring_made_it),
        cmocka_unit_test(a_name_relative_to_its_includer_becomes_a_path),
        cmocka_unit_test(meson_gets_a_header_and_an_argument),
        cmocka_unit_test(a_target_that_cannot_use_one_gets_the_reason),
        cmocka_unit_test(none_pays_where_the_sources_take_the_time),
        cmocka_unit_test(none_pays_where_every_compile_has_a_core),
        cmocka_unit_test(a_precompiled_header_is_parsed_once_but_rebuilds_its_users),
        cmocka_unit_test(a_costly_header_shows_beside_clang_s_precompiled_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

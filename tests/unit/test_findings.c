#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "report/format/findings.h"
#include "tests/unit/builds.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

static const Finding *find(SketchedBuild *build, const char *id)
{
    if (build->profile == nullptr)
        build_analyse(build);
    return finding_of(build->profile, id);
}

/* A gain of -1 is unknown. */
static void assert_finding(SketchedBuild *build, const char *id, const char *phrase, double gain_s)
{
    const Finding *finding = find(build, id);
    g_autofree char *text =
        finding != nullptr ? finding_text(finding, false) : g_strdup("not found");
    if (finding == nullptr || strstr(text, phrase) == nullptr)
        fail_msg("%s lacks \"%s\": %s", id, phrase, text);
    else
        assert_within(finding->gain_ns == UNKNOWN ? -1 : seconds_from_ns(finding->gain_ns), gain_s,
                      0.2);
}

/* A hundred compiles on two cores take 50 s, and the link 2 s more. */
static SketchedBuild under(Conditions conditions)
{
    SketchedBuild build = build_flat(100, 2, 2);
    conditions_until(build.recording, 50, conditions);
    conditions_until(build.recording, 52, (Conditions){.used = 1});
    return build;
}

static void add_neighbour(SketchedBuild *build, const char *name, double cpu_s, int64_t io_bytes)
{
    Neighbour row = {0, build->recording->run.wall_ns, name, sketch_ns(cpu_s), io_bytes};
    recording_append(build->recording, TABLE_NEIGHBOUR, &row);
}

TEST(a_healthy_build_has_none)
{
    g_auto(SketchedBuild) build = under((Conditions){
        .used = 1.95, .queued = 0.1, .others = 0.05, .reclaimed_mib = 10, .memory_bytes = GIB});
    add_neighbour(&build, "cron", 2, MIB);
    build_analyse(&build);
    assert_int_equal(analysis_of(build.profile)->findings->len, 0);
}

TEST(a_lone_link_is_named)
{
    g_auto(SketchedBuild) build = build_flat(16, 4, 4);
    assert_finding(&build, "ran_alone", "(2.0s) ran alone", 1.5);
    assert_null(find(&build, "jobs_too_low"));
}

TEST(a_lone_job_gains_only_what_a_higher_j_leaves)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j1", 10, 2), nullptr};
    build_job(&build, 0, 0, 2, "gcc -c a.c -o a.o");
    build_job(&build, 0, 2, 4, "gcc -c b.c -o b.o");
    build_job(&build, 0, 4, 9.5, "mold -o big a.o b.o");
    build_job(&build, 0, 9.5, 10, "gcc -c c.c -o c.o");
    assert_finding(&build, "jobs_too_low", "-j2", 2.5);
    assert_finding(&build, "ran_alone", "mold big", 2.5);
    assert_true(find(&build, "ran_alone")->gain_ns + find(&build, "jobs_too_low")->gain_ns <=
                sketch_ns(5.01));
}

TEST(a_chain_is_the_critical_path_and_no_fault_of_j)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j4", 20, 4), nullptr};
    for (int i = 0; i < 20; i++)
        build_job(&build, 0, i, i + 1, "gcc -c %d.c", i);
    assert_finding(&build, "critical_path", "20 invocations", 15);
    assert_int_equal(analysis_of(build.profile)->findings->len, 1);
}

TEST(a_chain_that_is_one_long_link_is_reported_once)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j4", 20, 4), nullptr};
    build_job(&build, 0, 0, 1, "gcc -c a.c -o a.o");
    build_job(&build, 0, 1, 20, "mold -o big a.o");
    assert_finding(&build, "ran_alone", "mold big (19s)", 14.25);
    assert_null(find(&build, "critical_path"));
}

TEST(the_tail_of_a_job_that_began_in_a_full_pool_is_no_fault_of_j)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j2", 10, 2), nullptr};
    build_job(&build, 0, 0, 10, "gcc -c long.c");
    for (int i = 0; i < 6; i++)
        build_job(&build, 0, i, i + 1, "gcc -c %d.c", i);
    assert_finding(&build, "ran_alone", "gcc long.c", 2);
    assert_null(find(&build, "jobs_too_low"));
}

TEST(the_steps_of_configure_are_one_part_of_the_critical_path)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j4", 20, 4), nullptr};
    int64_t configure = build_idler(&build, 0, 0, 12, "/bin/sh ./configure");
    for (int i = 0; i < 120; i++)
        build_job(&build, configure, i * 0.1, (i + 1) * 0.1, "gcc -c conftest.c");
    for (int i = 12; i < 20; i++)
        build_job(&build, 0, i, i + 1, "gcc -c %d.c", i);
    assert_finding(&build, "critical_path", "parts: configuring (12s), gcc 12.c", 6);
}

TEST(a_finding_tells_threads_from_cores)
{
    g_auto(SketchedBuild) build = build_flat(80, 2, 8);
    build.recording->host.physical_cores = 4;
    build_analyse(&build);
    assert_finding(&build, "jobs_too_low", "-j2 on 8 threads (4 cores): -j8", 24);
}

TEST(a_low_j_is_found)
{
    g_auto(SketchedBuild) build = build_flat(80, 2, 8);
    assert_finding(&build, "jobs_too_low", "make ran with -j2 on 8 cores: -j8", 30);
    assert_null(find(&build, "critical_path"));
}

TEST(the_evidence_has_the_figures_and_the_driver)
{
    g_auto(SketchedBuild) build = build_flat(80, 2, 8);
    const Finding *finding = find(&build, "jobs_too_low");
    g_autoptr(json_object) json = finding_json(finding, build.profile->invocations, (int32_t[]){7});
    g_autoptr(json_object) expected = json_tokener_parse(
        "{'cores': 8, 'advised_jobs': 8, 'other_drivers': 0, 'driver': 7, 'jobs': 2,"
        " 'contributors': []}");
    assert_string_equal(json_object_to_json_string(json_object_object_get(json, "evidence")),
                        json_object_to_json_string(expected));
}

TEST(a_higher_j_also_saves_the_time_that_jobs_slept_in_turn)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j1", 8, 2), nullptr};
    for (int i = 0; i < 8; i++)
        build_job(&build, 0, i, i + 1, "gcc -c %d.c", i);
    conditions_until(build.recording, 8, (Conditions){.used = 0.5});
    assert_finding(&build, "jobs_too_low", "-j2 would save about 4.0s", 4);
}

TEST(a_finding_after_the_verdict_does_not_give_its_cause_again)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j1", 8, 4), nullptr};
    for (int i = 0; i < 8; i++)
        build_job(&build, 0, i, i + 1, "gcc -c %d.c", i);
    conditions_until(build.recording, 8, (Conditions){.used = 1});
    assert_finding(&build, "jobs_too_low", "make ran with -j1", 6);
    g_autofree char *text = finding_text(find(&build, "jobs_too_low"), true);
    assert_string_equal(text, "Running make with -j4 would save about 6.0s.");
}

TEST(a_high_j_is_found_only_far_beyond_the_cores)
{
    for (int jobs = 4; jobs <= 64; jobs *= 16) {
        g_auto(SketchedBuild) build = build_flat(640, jobs, 2);
        if (jobs == 4)
            assert_null(find(&build, "jobs_too_high"));
        else
            assert_finding(&build, "jobs_too_high", "64 jobs at once on 2 cores", -1);
    }
}

TEST(a_sub_make_that_lost_the_jobserver_is_found)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j4", 8, 4), nullptr};
    int64_t inner = build_idler(&build, 0, 0, 8, "make -C lib");
    build_makeflags(&build, 4, true);
    for (int i = 0; i < 8; i++) {
        build_job(&build, inner, i, i + 1, "gcc -c %d.c", i);
        build_makeflags(&build, 1, false);
    }
    assert_finding(&build, "lost_jobserver", "$(MAKE)", 6);
    assert_null(find(&build, "jobs_too_low"));
}

static void hold(SketchedBuild *build, double time_s, int64_t process, int64_t bytes)
{
    MemorySample row = {sketch_ns(time_s), process, bytes, 0, bytes};
    recording_append(build->recording, TABLE_MEMORY_SAMPLE, &row);
}

TEST(the_oom_victim_and_the_peak_are_named_in_a_failed_build)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j2", 10, 2), nullptr};
    build.recording->run.wait_status = 2 << 8;
    int64_t early = build_job(&build, 0, 0, 2, "g++ -c early.cc");
    int64_t big = build_job(&build, 0, 0, 8, "g++ -c big.cc");
    int64_t small = build_job(&build, 0, 2, 10, "g++ -c small.cc");
    build.recording->processes[big].wait_status = SIGKILL;
    hold(&build, 1, early, 5 * GIB);
    hold(&build, 1, big, GIB);
    hold(&build, 7, big, 12 * GIB);
    hold(&build, 7, small, 3 * GIB);
    conditions_until(build.recording, 7.75, (Conditions){.used = 2})->memory_bytes = 15 * GIB;
    conditions_until(build.recording, 8, (Conditions){.used = 2})->oom_kills = 1;
    conditions_until(build.recording, 10, (Conditions){.used = 1});
    assert_finding(&build, "oom_kill", "took g++ big.cc", 8);
    assert_finding(&build, "memory_peak", "g++ big.cc (12 GiB) and g++ small.cc (3 GiB).", -1);
    assert_finding(&build, "jobs_too_high", "did not fit in 16 GiB", -1);
    assert_string_equal(g_array_index(analysis_of(build.profile)->findings, Finding, 0).id,
                        "oom_kill");
}

TEST(a_neighbours_oom_kill_is_not_the_builds)
{
    g_auto(SketchedBuild) build = under((Conditions){.used = 2});
    build.recording->samples[build.recording->sample_count - 1].oom_kills = 1;
    conditions_without_cgroups(build.recording);
    assert_null(find(&build, "oom_kill"));
}

static bool repeats(const char *first, const char *between, const char *second)
{
    g_auto(SketchedBuild) build = {sketch_new("make", 9, 1), nullptr};
    build_job(&build, 0, 0, 4, "%s", first);
    build_job(&build, 0, 4, 5, "%s", between);
    build_job(&build, 0, 5, 9, "%s", second);
    if (find(&build, "duplicate_compile") == nullptr)
        return false;
    assert_finding(&build, "duplicate_compile", "a.c", 4);
    return true;
}

TEST(a_compile_repeats_only_with_the_same_source_options_and_compiler)
{
    assert_true(repeats("gcc -c a.c", "true", "gcc -c a.c"));
    assert_true(repeats("gcc -MF x.d -c a.c -o x.o", "true", "gcc -MF y.d -c a.c -o y.o"));
    assert_false(repeats("gcc -c a.c -o x.o", "true", "gcc -fPIC -c a.c -o y.o"));
    assert_false(repeats("gcc -c a.c", "true", "gcc -c lib/a.c"));
    assert_false(repeats("./xgcc -c a.c", "g++ -o xgcc main.o", "./xgcc -c a.c"));
}

TEST(configure_and_start_up_are_told_apart)
{
    g_auto(SketchedBuild) build = {sketch_new("make", 4, 1), nullptr};
    int64_t configure = build_idler(&build, 0, 0, 3, "/bin/sh ./configure");
    for (int i = 0; i < 2000; i++)
        build_job(&build, i < 1500 ? configure : 0, i * 0.002, (i + 1) * 0.002, "sed -e 1d");
    assert_finding(&build, "configure", "75%", 3);
    assert_finding(&build, "process_startup", "500 of them were sed", 1);
}

TEST(neighbours_are_named_by_what_they_took)
{
    g_auto(SketchedBuild) crowded = under((Conditions){.used = 1, .queued = 1, .others = 1});
    g_auto(SketchedBuild) stalled =
        under((Conditions){.iowait = 2, .io_pressure = 1, .read_mib = 1});
    for (int i = 0; i < 2; i++) {
        add_neighbour(i ? &crowded : &stalled, "rsync", 1, 10 * GIB);
        add_neighbour(i ? &crowded : &stalled, "ffmpeg", 49, 0);
    }
    assert_finding(&crowded, "cpu_neighbour", "behind ffmpeg", 25);
    assert_null(find(&crowded, "disk_neighbour"));
    assert_finding(&stalled, "disk_neighbour", "from rsync (10 GiB).", 50);
    assert_null(find(&stalled, "cpu_neighbour"));
}

TEST(steal_is_found)
{
    g_auto(SketchedBuild) build = under((Conditions){.used = 1.5, .steal = 0.5});
    assert_finding(&build, "steal", "withheld 25s", 12.5);
}

TEST(an_idle_gap_names_what_was_waiting)
{
    g_auto(SketchedBuild) build = {sketch_new("make", 10, 1), nullptr};
    build_job(&build, 0, 0, 4, "gcc -c a.c");
    build_idler(&build, 0, 4, 10, "/usr/bin/flock lock true");
    conditions_until(build.recording, 4, (Conditions){.used = 1});
    conditions_until(build.recording, 10, (Conditions){});
    assert_finding(&build, "idle_gap",
                   "4.0s into the build. In all, it waited 6.0s for `flock lock true`", 6);
}

TEST(short_sleeps_are_not_blamed_on_the_compiles_between_them)
{
    g_auto(SketchedBuild) build = {sketch_new("make", 4, 1), nullptr};
    for (int i = 0; i < 40; i++) {
        build_idler(&build, 0, i * 0.1, i * 0.1 + 0.06, "sleep 0.06");
        build_job(&build, 0, i * 0.1 + 0.06, (i + 1) * 0.1, "gcc -c a%d.c", i);
    }
    conditions_until(build.recording, 4, (Conditions){.used = 0.4});
    assert_finding(&build, "idle_gap", "it waited 2.4s for 40 runs of sleep, such as `sleep 0.06`.",
                   2.4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_build_has_none),
        cmocka_unit_test(a_lone_link_is_named),
        cmocka_unit_test(a_lone_job_gains_only_what_a_higher_j_leaves),
        cmocka_unit_test(a_chain_is_the_critical_path_and_no_fault_of_j),
        cmocka_unit_test(a_chain_that_is_one_long_link_is_reported_once),
        cmocka_unit_test(the_tail_of_a_job_that_began_in_a_full_pool_is_no_fault_of_j),
        cmocka_unit_test(the_steps_of_configure_are_one_part_of_the_critical_path),
        cmocka_unit_test(a_finding_tells_threads_from_cores),
        cmocka_unit_test(a_low_j_is_found),
        cmocka_unit_test(the_evidence_has_the_figures_and_the_driver),
        cmocka_unit_test(a_higher_j_also_saves_the_time_that_jobs_slept_in_turn),
        cmocka_unit_test(a_finding_after_the_verdict_does_not_give_its_cause_again),
        cmocka_unit_test(a_high_j_is_found_only_far_beyond_the_cores),
        cmocka_unit_test(a_sub_make_that_lost_the_jobserver_is_found),
        cmocka_unit_test(the_oom_victim_and_the_peak_are_named_in_a_failed_build),
        cmocka_unit_test(a_neighbours_oom_kill_is_not_the_builds),
        cmocka_unit_test(a_compile_repeats_only_with_the_same_source_options_and_compiler),
        cmocka_unit_test(configure_and_start_up_are_told_apart),
        cmocka_unit_test(neighbours_are_named_by_what_they_took),
        cmocka_unit_test(steal_is_found),
        cmocka_unit_test(an_idle_gap_names_what_was_waiting),
        cmocka_unit_test(short_sleeps_are_not_blamed_on_the_compiles_between_them),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

/* Several recordings as one build. */
#include "tests/unit/unit.h"

#include <string.h>

#include "recording/read/join.h"
#include "report/analysis/predict/prediction.h"
#include "report/format/blind_spots.h"
#include "report/format/run.h"
#include "tests/unit/profiled.h"

/* Compiles lib/a.c for the whole of `wall_s`, on one of four cores. */
static Recording *step_new(const char *path, const char *command, double wall_s)
{
    Recording *recording = sketch_new(command, wall_s, 4);
    recording->path = g_strdup(path);
    sketch_process(recording, (Sketch){.end_s = wall_s,
                                       .cpu_s = wall_s,
                                       .command = "cc -c lib/a.c -o lib/a.o",
                                       .peak_rss_bytes = (int64_t)wall_s * MIB});
    sketch_sample(recording, wall_s)->process_cpu_ns = sketch_ns(wall_s);
    recording_append(recording, TABLE_CORE_SAMPLE,
                     &(CoreSample){sketch_ns(wall_s), 3, sketch_ns(wall_s)});
    return recording;
}

static Analysis *join(Recording *first, Recording *second)
{
    sketch_finish(first);
    sketch_finish(second);
    Recording *joined = recording_join((Recording *[]){first, second}, 2, nullptr);
    return analysis_new(joined, nullptr, ANALYSE_ADVICE, nullptr);
}

/* Frees the analysis. */
static void assert_steps(Analysis *analysis, const char *first, const char *second)
{
    const Profile *whole = &analysis->profile;
    assert_string_equal(whole->stages->items[0].path[0], first);
    assert_string_equal(whole->stages->items[whole->stages->count - 1].path[0], second);
    analysis_free(analysis);
}

TEST(steps_follow_one_another_and_the_books_balance)
{
    g_autoptr(Analysis) analysis = join(step_new("ci/build.buildstat", "make", 10),
                                        step_new("ci/test.buildstat", "make check", 30));
    const Profile *whole = &analysis->profile;
    const Recording *joined = whole->recording;
    g_autofree char *command = command_line(joined, joined->run.command, SIZE_MAX);
    assert_string_equal(command, "make + make check");
    assert_stage(whole, 2, "build/lib compile");
    assert_stage(whole, 4, "test/lib compile");
    assert_int_equal(invocation_of(whole, 4)->start_ns, sketch_ns(10));
    assert_int_equal(joined->run.wall_ns, sketch_ns(40));
    assert_int_equal(joined->samples[1].process_cpu_ns, sketch_ns(40));
    assert_int_equal(joined->samples[1].refaults, UNKNOWN);
    assert_int_equal(joined->core_samples[1].busy_ns, sketch_ns(40));
    assert_int_equal(whole->stages->peak_memory_bytes, 30 * MIB);
    assert_int_equal(whole->stages->peak_memory_time_ns, sketch_ns(25));

    int64_t weighted_ns = 0, cpu_ns = 0, invocations = 0;
    for (size_t i = 0; i < whole->stages->count; i++) {
        weighted_ns += whole->stages->items[i].weighted_ns;
        cpu_ns += whole->stages->items[i].usage.cpu_ns;
        invocations += whole->stages->items[i].invocation_count;
    }
    assert_int_equal(weighted_ns, joined->run.wall_ns);
    assert_int_equal(cpu_ns, whole->stages->total.cpu_ns);
    assert_int_equal(invocations, whole->invocations->count);
}

TEST(no_number_of_cores_lets_steps_overlap)
{
    g_autoptr(Analysis) analysis =
        join(step_new("a", "make -j4", 10), step_new("b", "make -j4", 30));
    const Profile *whole = &analysis->profile;
    g_autoptr(Model) model = model_new(whole);
    assert_int_equal(whole->graph->critical_path->len, 2);
    assert_within(model_estimate(model, (Machine){.cpus = 64}).wall_s, 40, 0.5);
}

TEST(steps_are_put_in_the_order_in_which_they_ran)
{
    Recording *build = step_new("build", "make", 1), *configure = step_new("configure", "sh", 1);
    build->run.started_unix_s = 200;
    configure->run.started_unix_s = 100;
    assert_steps(join(build, configure), "configure", "build");
}

TEST(a_step_is_named_by_its_label_its_file_or_its_program)
{
    assert_steps(join(step_new("a/ci.db", "make", 1), step_new("b/ci.db", "make", 1)), "ci",
                 "ci-2");
    Recording *labelled = step_new("a.buildstat", "make", 1);
    recording_append(labelled, TABLE_LABEL, &(Label){"step", "unit/tests"});
    assert_steps(join(labelled, step_new("20270104T015439.1-ab.buildstat", "/bin/ninja", 1)),
                 "unit-tests", "ninja");
}

TEST(the_whole_fails_or_is_incomplete_with_any_step)
{
    static const int64_t CASES[][3] = {
        {2 << 8, 0, 2 << 8}, {0, 9, 9}, {9, UNKNOWN, UNKNOWN}, {UNKNOWN, 0, UNKNOWN}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Recording *first = step_new("a", "make", 1), *second = step_new("b", "make", 1);
        first->run.wait_status = CASES[i][0];
        second->run.wait_status = CASES[i][1];
        g_autoptr(Analysis) analysis = join(first, second);
        assert_int_equal(analysis->recording->run.wait_status, CASES[i][2]);
    }
}

static Bound bound_of_process(const Profile *profile, int64_t process)
{
    int32_t stage = stage_index_of(profile->stages, invocation_of(profile, process));
    return profile->verdicts->of_stage[stage].bound;
}

TEST(a_step_on_another_machine_is_pointed_out)
{
    Recording *small = step_new("lint", "make", 1);
    small->host.allowed_cpus = 1;
    g_autoptr(Analysis) analysis = join(small, step_new("build", "make", 9));
    const Profile *whole = &analysis->profile;
    assert_int_equal(whole->recording->host.allowed_cpus, 4);
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(whole);
    assert_int_equal(blind_spots->len, 1);
    assert_non_null(strstr(blind_spots->pdata[0], "lint ran on other cores"));
    /* Each kept one core busy, which was all that the first had. */
    assert_int_equal(bound_of_process(whole, 2), BOUND_CPU);
    assert_int_equal(bound_of_process(whole, 4), BOUND_SERIAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_follow_one_another_and_the_books_balance),
        cmocka_unit_test(no_number_of_cores_lets_steps_overlap),
        cmocka_unit_test(steps_are_put_in_the_order_in_which_they_ran),
        cmocka_unit_test(a_step_is_named_by_its_label_its_file_or_its_program),
        cmocka_unit_test(the_whole_fails_or_is_incomplete_with_any_step),
        cmocka_unit_test(a_step_on_another_machine_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

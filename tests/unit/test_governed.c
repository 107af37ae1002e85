/* Builds whose jobs the governor held, and those that it would speed up. */
#include <string.h>

#include "report/analysis/invocations/helpers.h"
#include "report/format/governor.h"
#include "report/format/verdict_text.h"
#include "tests/unit/advice.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

/* From a job's fork to its first stop. */
constexpr double EXEC_S = 0.001;
enum { LARGE_COUNT = 6, SMALL_COUNT = 60 };

static SketchedBuild governed(const char *command, double wall_s, int cpus)
{
    SketchedBuild build = {.recording = sketch_new(command, wall_s, cpus)};
    build.recording->run.is_governed = 1;
    return build;
}

static void hold(SketchedBuild *build, int64_t process, double from_s, double until_s,
                 bool is_pause)
{
    recording_append(build->recording, TABLE_HOLD,
                     &(Hold){process, sketch_ns(from_s), sketch_ns(until_s), is_pause});
}

/* A child of the command that is held from its launch until `job.start_s`. */
static int64_t held_job(SketchedBuild *build, double launch_s, Sketch job)
{
    double release_s = job.start_s;
    job.start_s = launch_s;
    int64_t id = sketch_process(build->recording, job);
    build->recording->processes[id].usage.file_rss_bytes = MIN(job.peak_rss_bytes, MIB);
    if (release_s > launch_s)
        hold(build, id, launch_s + EXEC_S, release_s + EXEC_S, false);
    return id;
}

static void add_sleeper(SketchedBuild *build, double launch_s, double start_s, bool is_large)
{
    size_t number = build->recording->process_count;
    g_autofree char *command = g_strdup_printf("gcc -c f%zu.c -o f%zu.o", number, number);
    held_job(build, launch_s,
             (Sketch){0, start_s, start_s + (is_large ? 1 : 0.5), 0.01, command,
                      .peak_rss_bytes = (is_large ? 400 : 20) * MIB});
}

/* Two large jobs and ten small ones at a time, all asleep. */
static SketchedBuild governed_mix(int64_t memory_bytes)
{
    SketchedBuild build = governed("make -j100", 3, 2);
    build.recording->host.memory_bytes = memory_bytes;
    for (int i = 0; i < LARGE_COUNT; i++)
        add_sleeper(&build, 0, floor(i / 2.0), true);
    for (int i = 0; i < SMALL_COUNT; i++)
        add_sleeper(&build, 0, floor(i / 10.0) / 2, false);
    conditions_until(build.recording, 3, (Conditions){.used = 0.2, .memory_bytes = 1000 * MIB});
    build_analyse(&build);
    return build;
}

/* The same jobs at -j2. */
static SketchedBuild plain_mix(int64_t memory_bytes)
{
    SketchedBuild build = {.recording = sketch_new("make -j2", 18, 2)};
    build.recording->host.memory_bytes = memory_bytes;
    for (int i = 0; i < LARGE_COUNT + SMALL_COUNT; i++) {
        bool is_large = i < LARGE_COUNT;
        double start_s = is_large ? floor(i / 2.0) : 3 + floor((i - LARGE_COUNT) / 2.0) / 2;
        add_sleeper(&build, start_s, start_s, is_large);
    }
    return build;
}

static double figure_of(const SketchedBuild *build, const char *key)
{
    g_autoptr(json_object) json =
        governor_as_json(build->profile, analysis_remedies(analysis_of(build->profile)));
    json_object *value = json_object_object_get(json, key);
    return value != nullptr ? json_object_get_double(value) : NAN;
}

static void assert_governor_line(const SketchedBuild *build, const char *phrase)
{
    g_autoptr(Document) document = document_new();
    governor_add_to_document(document, build->profile,
                             analysis_remedies(analysis_of(build->profile)));
    g_autofree char *text = document_as_markdown(document);
    assert_contains(text, phrase);
}

static void assert_times(const SketchedBuild *build, int64_t process, double start_s, double wall_s,
                         double weighted_s)
{
    Stage figures = invocation_as_stage(invocation_of(build->profile, process));
    assert_within(seconds_from_ns(stage_metric(&figures, METRIC_START)), start_s, 0.01);
    assert_within(seconds_from_ns(stage_metric(&figures, METRIC_WALL)), wall_s, 0.01);
    assert_within(seconds_from_ns(stage_metric(&figures, METRIC_WEIGHTED)), weighted_s, 0.01);
}

TEST(a_held_job_starts_when_it_is_released)
{
    g_auto(SketchedBuild) build = governed("make -j64", 5, 1);
    int64_t late = held_job(&build, 0, (Sketch){0, 3, 5, 2, .command = "gcc -c lib/a.c"});
    int64_t early = held_job(&build, 0, (Sketch){0, 0, 3, 3, .command = "gcc -c app/b.c"});
    build_analyse(&build);
    assert_times(&build, early, 0, 3, 3);
    assert_times(&build, late, 3, 2, 2);
    assert_true(invocation_of(build.profile, early) < invocation_of(build.profile, late));
    const Stage *stage = stage_of_process(build.profile, late);
    assert_int_equal(stage_metric(stage, METRIC_WALL), sketch_ns(2));
    assert_near(figure_of(&build, "held_s"), 3);
}

TEST(a_recipes_shell_is_held_with_its_compiler)
{
    g_auto(SketchedBuild) build = governed("make -j64", 5, 1);
    held_job(&build, 0, (Sketch){0, 0, 3, 3, .command = "gcc -c b.c"});
    int64_t shell = build_idler(&build, 0, 0, 5, "sh -c 'cd lib && gcc -c a.c'");
    int64_t compile = held_job(&build, EXEC_S, (Sketch){shell, 3, 5, 2, .command = "gcc -c a.c"});
    build_analyse(&build);
    assert_times(&build, shell, 3, 2, 0);
    assert_times(&build, compile, 3, 2, 2);
    assert_near(figure_of(&build, "held_jobs"), 1);
    assert_within(predict_s(&build, (Machine){.cpus = 2, .governor = GOVERNOR_OFF}), 3, 0.05);
}

TEST(a_pause_of_several_processes_is_taken_out_once)
{
    g_auto(SketchedBuild) build = governed("make -j64", 6, 2);
    int64_t other = build_job(&build, 0, 0, 4, "gcc -c b.c");
    int64_t paused = build_idler(&build, 0, 0, 6, "gcc -c a.c");
    int64_t helper =
        sketch_process(build.recording, (Sketch){paused, 0, 6, 3, .command = "cc1 a.c"});
    hold(&build, helper, 2.5, 4, true);
    hold(&build, paused, 1, 4, true);
    hold(&build, helper, 1, 2.5, true);
    build_analyse(&build);
    assert_times(&build, paused, 0, 3, 2.5);
    assert_times(&build, other, 0, 4, 3.5);
    assert_near(figure_of(&build, "held_s"), 3);
    assert_near(figure_of(&build, "paused_jobs"), 1);
    g_autoptr(HelperIndex) index = helper_index_new(build.profile->invocations);
    g_autoptr(GArray) helpers = helpers_of(index, invocation_of(build.profile, paused));
    assert_int_equal(g_array_index(helpers, Helper, 1).wall_ns, sketch_ns(3));
    assert_within(predict_s(&build, (Machine){.governor = GOVERNOR_OFF}), 4, 0.05);
}

TEST(jobs_held_beside_idle_cores_are_bound_by_memory)
{
    g_auto(SketchedBuild) build = governed_mix(GIB);
    const Verdict *whole = &build.profile->verdicts->whole;
    assert_int_equal(whole->bound, BOUND_MEMORY);
    assert_within(whole->shares[BOUND_MEMORY], 2.5 / 3, 0.02);
    assert_int_equal(build.profile->verdicts->timeline.lost.memory_ns, 0);
    g_autofree char *evidence = verdict_evidence(build.profile);
    assert_non_null(strstr(evidence, "jobs were held beside idle cores for 2.5s"));
    assert_null(finding_of(build.profile, "jobs_too_high"));
    assert_null(finding_of(build.profile, "jobs_too_low"));
    assert_true(build_remedy(&build, REMEDY_MEMORY)->gains);
    assert_null(build_remedy(&build, REMEDY_DISK));
    assert_null(build_remedy(&build, REMEDY_GOVERN));
}

TEST(holds_beside_plenty_of_memory_are_buildstats_own_cost)
{
    g_auto(SketchedBuild) build = governed_mix(16 * GIB);
    const Verdicts *verdicts = build.profile->verdicts;
    assert_within(verdicts->whole.shares[BOUND_MEMORY], 0, 0);
    assert_within(seconds_from_ns(verdicts->timeline.lost.recorder_ns), 2.5, 0.05);
    assert_null(build_remedy(&build, REMEDY_MEMORY));
    assert_governor_line(&build, "That gained nothing");
}

TEST(holds_are_not_blamed_on_other_programs)
{
    g_auto(SketchedBuild) build = governed("make -j8", 10, 2);
    held_job(&build, 0, (Sketch){0, 0, 10, 0.1, .command = "fetch a"});
    held_job(&build, 0, (Sketch){0, 9.9, 10, 0.1, .command = "fetch b"});
    conditions_until(build.recording, 10, (Conditions){.used = 0.02, .queued = 0.1, .others = 1.9});
    build_analyse(&build);
    g_autofree char *headline = verdict_headline(build.profile);
    g_autofree char *evidence = verdict_evidence(build.profile);
    assert_string_equal(headline,
                        "Crowded out: others' use of the CPU held back 10% of the build.");
    assert_non_null(strstr(evidence, "the caution of --govern"));
}

TEST(jobs_held_for_a_core_leave_the_build_cpu_bound)
{
    g_auto(SketchedBuild) build = governed("make -j64", 10, 2);
    for (int i = 0; i < 20; i++) {
        g_autofree char *command = g_strdup_printf("gcc -c f%d.c", i);
        double start_s = floor(i / 2.0);
        held_job(&build, 0, (Sketch){0, start_s, start_s + 1, 1, .command = command});
    }
    conditions_until(build.recording, 10, (Conditions){.used = 2});
    build_analyse(&build);
    assert_within(build.profile->verdicts->whole.shares[BOUND_CPU], 1, 0.01);
    assert_int_equal(analysis_of(build.profile)->findings->len, 0);
    assert_governor_line(&build, "That gained nothing: a fixed -j2 would take 10");
    assert_within(figure_of(&build, "gain_s"), 0, 0);
    assert_within(predict_s(&build, (Machine){.cpus = 4}), 5, 0.1);
}

TEST(the_gain_is_over_the_highest_j_that_is_safe)
{
    g_auto(SketchedBuild) build = governed_mix(GIB);
    assert_near(figure_of(&build, "fixed_jobs"), 2);
    assert_near(figure_of(&build, "fixed_wall_s"), 18);
    assert_near(figure_of(&build, "gain_s"), 15);
    assert_governor_line(&build, "That saved 83% over the best fixed -j: -j2 would take 18");
    assert_near(predict_s(&build, (Machine){}), 3);
}

TEST(a_job_that_may_have_waited_for_a_held_one_rules_out_the_comparison)
{
    g_auto(SketchedBuild) build = governed("make -j4", 21, 2);
    held_job(&build, 0, (Sketch){0, 0, 21, 0.1, .command = "./reader"});
    held_job(&build, 0, (Sketch){0, 20, 21, 0.1, .command = "./writer"});
    build_analyse(&build);
    assert_true(isnan(figure_of(&build, "fixed_wall_s")));
    assert_governor_line(&build, "For 20s the running ones only slept");
}

TEST(a_recording_that_was_cut_short_may_lack_its_holds)
{
    g_auto(SketchedBuild) build = governed("make -j4", 2, 2);
    build.recording->run.wait_status = UNKNOWN;
    build_job(&build, 0, 0, 2, "gcc -c a.c");
    build_analyse(&build);
    assert_true(isnan(figure_of(&build, "held_s")));
    assert_governor_line(&build, "still held");
}

TEST(mixed_sizes_in_little_memory_are_told_to_govern)
{
    g_auto(SketchedBuild) build = plain_mix(GIB);
    build_analyse(&build);
    const Remedy *remedy = build_remedy(&build, REMEDY_GOVERN);
    assert_within(remedy->prediction.wall_s, 4, 0.5);
    assert_best_remedy(&build, "buildstat --govern with make -j64", remedy->prediction.wall_s);
    assert_true(remedy->prediction.peak_memory_bytes < GIB);
    assert_null(governor_as_json(build.profile, analysis_remedies(analysis_of(build.profile))));
}

TEST(governing_is_not_offered_where_a_fixed_j_does_as_well)
{
    g_auto(SketchedBuild) roomy = plain_mix(16 * GIB);
    g_auto(SketchedBuild) serial = build_flat(100, 1, 4);
    g_auto(SketchedBuild) healthy = build_flat(100, 2, 2);
    for (SketchedBuild **each = (SketchedBuild *[]){&roomy, &serial, &healthy, nullptr};
         *each != nullptr; each++) {
        build_analyse(*each);
        assert_null(build_remedy(*each, REMEDY_GOVERN));
    }
}

TEST(jobs_that_cannot_be_traced_are_not_told_to_govern)
{
    g_auto(SketchedBuild) build = plain_mix(GIB);
    build.recording->run.method = "sample";
    build_analyse(&build);
    assert_null(build_remedy(&build, REMEDY_GOVERN));
}

TEST(a_long_job_that_starts_last_is_told_to_govern_after_its_cure)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 30, 2)};
    for (int i = 0; i < 20; i++)
        build_job(&build, 0, floor(i / 2.0), floor(i / 2.0) + 1, "gcc -c f%d.c -o f%d.o", i, i);
    build_job(&build, 0, 10, 30, "gcc -c long.c -o long.o");
    build_analyse(&build);
    const Remedy *remedy = build_remedy(&build, REMEDY_GOVERN);
    assert_within(remedy->prediction.wall_s, 21.5, 1);
    assert_true(build_remedy(&build, REMEDY_CURE) < remedy);
}

/* A step that names no file follows eight jobs: the first is the longest, and it needs them all. */
static SketchedBuild unnamed_steps(bool is_governed)
{
    SketchedBuild build = {.recording = sketch_new(is_governed ? "make -j64" : "make -j1", 12, 1)};
    for (int i = 0; i < 9; i++) {
        double start_s = i > 0 ? i + 3 : 0;
        held_job(&build, is_governed && i < 8 ? 0 : start_s,
                 (Sketch){0, start_s, i + 4, i + 4 - start_s, .command = "./step"});
    }
    build_analyse(&build);
    return build;
}

TEST(a_governed_run_shows_the_order_that_a_low_j_hides)
{
    g_auto(SketchedBuild) hidden = unnamed_steps(false), shown = unnamed_steps(true);
    g_autoptr(Model) unsure = model_new(hidden.profile), sure = model_new(shown.profile);
    Machine larger = {.cpus = 16, .slots = 16, .governor = GOVERNOR_OFF};
    Prediction wide = model_predict(unsure, larger), narrow = model_predict(sure, larger);
    assert_near(narrow.wall_s, 5);
    assert_true(narrow.high_s / narrow.low_s < 0.85 * wide.high_s / wide.low_s);
}

TEST(a_job_released_after_a_failure_does_not_excuse_it)
{
    g_auto(SketchedBuild) build = governed("make -j64", 20, 1);
    build.recording->run.wait_status = build.recording->processes[0].wait_status = 2 << 8;
    int64_t failed = held_job(&build, 0, (Sketch){0, 0, 1, 1, "./step", .wait_status = 1 << 8});
    for (int i = 1; i < 20; i++)
        held_job(&build, 0, (Sketch){0, i, i + 1, 1, .command = "./step"});
    build_analyse(&build);
    const GArray *failures = analysis_of(build.profile)->failures;
    assert_ptr_equal(g_array_index(failures, Failure, 0).invocation,
                     invocation_of(build.profile, failed));
}

TEST(any_holds_leave_the_books_balanced)
{
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        static const char *const COMMANDS[] = {"make -j4", "sh -c a", "gcc -c a.c", "./step",
                                               nullptr};
        g_auto(SketchedBuild) build = governed("make -j8", 10, 2);
        for (int i = 1; i < 30; i++) {
            const Process *parent = &build.recording->processes[g_rand_int_range(chance, 0, i)];
            double start_s =
                seconds_from_ns(parent->start_ns) + g_rand_int_range(chance, 0, 3) * 0.03;
            double end_s = g_rand_double_range(chance, start_s, 10);
            int64_t id =
                sketch_process(build.recording, (Sketch){parent->id, start_s, end_s, 0.01,
                                                         COMMANDS[g_rand_int_range(chance, 0, 5)],
                                                         .peak_rss_bytes = GIB});
            for (int k = g_rand_int_range(chance, 0, 3); k > 0; k--)
                hold(&build, id, k == 1 ? start_s : g_rand_double_range(chance, 0, 11),
                     g_rand_double_range(chance, 0, 11), k > 1);
        }
        build_analyse(&build);
        const Invocations *all = build.profile->invocations;
        int64_t weighted_ns = 0;
        for (int32_t i = 0; i < (int32_t)all->count; i++) {
            const Invocation *each = &all->items[i];
            assert_true(each->parent < i && (i == 0 || each[-1].start_ns <= each->start_ns));
            assert_in_range(each->weighted_ns, 0, invocation_wall_ns(each));
            weighted_ns += each->weighted_ns;
        }
        assert_int_equal(weighted_ns, sketch_ns(10));
        assert_true(isfinite(predict_s(&build, (Machine){.cpus = 4})));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_held_job_starts_when_it_is_released),
        cmocka_unit_test(a_recipes_shell_is_held_with_its_compiler),
        cmocka_unit_test(a_pause_of_several_processes_is_taken_out_once),
        cmocka_unit_test(jobs_held_beside_idle_cores_are_bound_by_memory),
        cmocka_unit_test(holds_beside_plenty_of_memory_are_buildstats_own_cost),
        cmocka_unit_test(holds_are_not_blamed_on_other_programs),
        cmocka_unit_test(jobs_held_for_a_core_leave_the_build_cpu_bound),
        cmocka_unit_test(the_gain_is_over_the_highest_j_that_is_safe),
        cmocka_unit_test(a_job_that_may_have_waited_for_a_held_one_rules_out_the_comparison),
        cmocka_unit_test(a_recording_that_was_cut_short_may_lack_its_holds),
        cmocka_unit_test(mixed_sizes_in_little_memory_are_told_to_govern),
        cmocka_unit_test(governing_is_not_offered_where_a_fixed_j_does_as_well),
        cmocka_unit_test(jobs_that_cannot_be_traced_are_not_told_to_govern),
        cmocka_unit_test(a_long_job_that_starts_last_is_told_to_govern_after_its_cure),
        cmocka_unit_test(a_governed_run_shows_the_order_that_a_low_j_hides),
        cmocka_unit_test(a_job_released_after_a_failure_does_not_excuse_it),
        cmocka_unit_test(any_holds_leave_the_books_balanced),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

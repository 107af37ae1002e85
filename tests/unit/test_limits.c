/* What caps a build besides its -j: the verdict, the replay and the remedy for each kind. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "report/format/findings.h"
#include "report/format/forecast.h"
#include "report/format/limits.h"
#include "report/format/verdict_text.h"
#include "tests/unit/advice.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

static void add_limit(SketchedBuild *build, JobLimit limit)
{
    recording_append(build->recording, TABLE_JOB_LIMIT, &limit);
}

/* Six compiles of a second each on two cores, one after another. */
static SketchedBuild one_by_one(const char *command)
{
    SketchedBuild build = {.recording = sketch_new(command, 6, 2)};
    for (int i = 0; i < 6; i++)
        build_job(&build, 0, i, i + 1, "gcc -c f%d.c", i);
    conditions_until(build.recording, 6, (Conditions){.used = 1});
    return build;
}

TEST(a_setting_is_advised_as_it_is_typed_and_a_guessed_one_only_beside_j)
{
    static const char *const CASES[][4] = {
        {"cargo build", "CARGO_BUILD_JOBS", "cargo ran with CARGO_BUILD_JOBS=1",
         "CARGO_BUILD_JOBS=2"},
        {"go build", "GOFLAGS=-p", "go ran with GOFLAGS=-p=1", "GOFLAGS=-p=2"},
        {"samu", "SAMUFLAGS=-j", "samu ran with SAMUFLAGS=-j1", "SAMUFLAGS=-j2"},
        {"make -j1", "JOBS", "make ran with -j1 (perhaps", "make -j2 (perhaps set by JOBS)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = one_by_one(CASES[i][0]);
        add_limit(&build, (JobLimit){0, 1, .setting = CASES[i][1]});
        assert_cause(&build, SERIAL_LIMIT, CASES[i][2]);
        assert_best_remedy(&build, CASES[i][3], 3);
    }
}

TEST(cargo_counts_a_negative_j_back_from_the_cores)
{
    g_auto(SketchedBuild) build = one_by_one("cargo build -j -1");
    assert_cause(&build, SERIAL_SLOTS, "one job at a time");
    assert_int_equal(build_remedy(&build, REMEDY_SLOTS)->prediction.machine.slots, 2);
    assert_within(predict_s(&build, (Machine){.cpus = 4}), 2, 0.02);
}

TEST(a_higher_j_does_not_lift_a_cap)
{
    static const struct {
        const char *command;
        JobLimit limit;
        const char *remedy;
    } CASES[] = {
        {"make -j8 -l 0.5", {}, "make without -l"},
        {"make -j8 --load-average=1.5", {}, "make without -l"},
        {"ninja -l1", {}, "ninja without -l"},
        {"make -j8", {0, 1, .setting = "-l"}, "make without -l"},
        {"make -j2", {0, 1, .setting = ".NOTPARALLEL"}, "make without .NOTPARALLEL"},
        {"make", {0, 1, .setting = ".NOTPARALLEL"}, "make without .NOTPARALLEL, at -j2"},
        {"ninja", {0, 1, "pool", "narrow"}, "a depth of 2 for the pool narrow"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = one_by_one(CASES[i].command);
        JobLimit limit = CASES[i].limit;
        if (limit.setting != nullptr && limit.pool == nullptr)
            add_limit(&build, limit);
        for (limit.process = 1; limit.pool != nullptr && limit.process <= 6; limit.process++)
            add_limit(&build, limit);
        assert_cause(&build, SERIAL_LIMIT, "to one job at a time");
        assert_best_remedy(&build, CASES[i].remedy, 3);
        assert_within(predict_s(&build, (Machine){.cpus = 8, .slots = 8}), 6, 0.02);
        assert_null(build_remedy(&build, REMEDY_SLOTS));
        assert_int_equal(analysis_of(build.profile)->findings->len, 0);
    }
}

TEST(a_cap_hides_the_order_of_unknown_jobs_as_a_low_j_does)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j8 -l 0.5", 6, 2)};
    for (int i = 0; i < 6; i++)
        build_job(&build, 0, i, i + 1, "step %d", i);
    build_analyse(&build);
    const Prediction *lifted = &build_remedy(&build, REMEDY_LIMIT)->prediction;
    assert_true(lifted->low_s <= 3 && lifted->high_s >= 6);
}

TEST(waits_that_nothing_explains_are_a_dependency_or_a_limit)
{
    static const char *const COMMANDS[] = {"make -j8", "make -j8 -l 6"};
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        g_auto(SketchedBuild) build = one_by_one(COMMANDS[i]);
        assert_cause(&build, SERIAL_DEPENDENCIES, "either for their dependencies or");
        assert_int_equal(confidence_despite(build.profile->verdicts->doubt), CONFIDENCE_MEDIUM);
        assert_null(build_remedy(&build, REMEDY_LIMIT));
    }
}

TEST(compiles_that_were_seen_to_be_independent_show_a_limit)
{
    g_auto(SketchedBuild) build = one_by_one("make -j2");
    build.recording->run.files = FILES_ALL;
    assert_cause(&build, SERIAL_LIMIT, "such as .NOTPARALLEL, or to prerequisites");
    assert_best_remedy(&build, "make without .NOTPARALLEL", 3);
    assert_within(predict_s(&build, (Machine){.cpus = 8, .slots = 8}), 6, 0.02);
}

TEST(a_chain_that_was_seen_is_no_fault_of_any_limit)
{
    static const char *const COMMANDS[] = {"make -j1", "make -j8 -l 0.5", "sh build.sh"};
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new(COMMANDS[i], 6, 2)};
        for (int step = 0; step < 6; step++)
            build_job(&build, 0, step, step + 1, "ld -r %d.o -o %d.o", step, step + 1);
        conditions_until(build.recording, 6, (Conditions){.used = 1});
        assert_cause(&build, SERIAL_DEPENDENCIES, "of its dependencies");
        assert_int_equal(build.profile->verdicts->doubt, DOUBT_NONE);
        assert_null(build_remedy(&build, REMEDY_SLOTS) ?: build_remedy(&build, REMEDY_LIMIT));
        assert_null(finding_of(build.profile, "jobs_too_low"));
    }
}

TEST(configure_steps_that_queue_for_a_slot_are_limited_by_j)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 4, 2)};
    for (int i = 0; i < 4; i++) {
        g_autofree char *directory = g_strdup_printf("/src/%d", i);
        int64_t configure = sketch_process(
            build.recording, (Sketch){0, i, i + 1, .command = "sh ./configure", directory});
        build_job(&build, configure, i, i + 1, "gcc -c conftest.c");
    }
    conditions_until(build.recording, 4, (Conditions){.used = 1});
    assert_cause(&build, SERIAL_SLOTS, "make ran with -j1");
    assert_best_remedy(&build, "make -j2", 2);
    assert_true(build_remedy(&build, REMEDY_SLOTS)->may_gain);
}

TEST(no_gain_is_promised_from_compiles_whose_modules_were_not_seen)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 6, 2)};
    for (int i = 0; i < 6; i++)
        build_job(&build, 0, i, i + 1, "g++ -fmodules -c m%d.cc", i);
    conditions_until(build.recording, 6, (Conditions){.used = 1});
    assert_cause(&build, SERIAL_SLOTS, "may help");
    const Remedy *remedy = build_remedy(&build, REMEDY_SLOTS);
    assert_true(remedy->prediction.low_s <= 3 && remedy->prediction.high_s >= 6);
    g_autoptr(json_object) rows =
        remedies_as_json(build.profile, analysis_remedies(analysis_of(build.profile)));
    assert_null(json_object_object_get(json_object_array_get_idx(rows, 0), "wall_s"));
    assert_null(finding_of(build.profile, "jobs_too_low"));
}

TEST(more_cores_get_no_credit_for_what_a_higher_j_gains)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 4, 2)};
    for (int round = 0; round < 4; round++) {
        build_idler(&build, 0, round, round + 1, "sleep 1");
        build_idler(&build, 0, round, round + 1, "sleep 1");
    }
    conditions_until(build.recording, 4, (Conditions){});
    build_analyse(&build);
    assert_true(build_remedy(&build, REMEDY_SLOTS)->gains);
    assert_false(build_remedy(&build, REMEDY_CORES)->gains);
}

TEST(a_cap_that_keeps_large_jobs_apart_is_not_lifted)
{
    g_auto(SketchedBuild) build = one_by_one("make -j8 -l 0.5");
    build.recording->host.memory_bytes = 150 * MIB;
    build_analyse(&build);
    assert_null(build_remedy(&build, REMEDY_LIMIT));
}

TEST(a_script_of_independent_compiles_is_a_limit_that_j_does_not_reach)
{
    g_auto(SketchedBuild) build = one_by_one("sh loop.sh");
    assert_cause(&build, SERIAL_SCRIPT, "loop.sh started independent jobs one by one");
    assert_best_remedy(&build, "2 jobs at once in loop.sh", 3);
    assert_within(predict_s(&build, (Machine){.cpus = 8, .slots = 8}), 6, 0.02);
}

TEST(a_scripts_other_steps_move_only_where_their_files_were_seen)
{
    for (int seen = 0; seen < 2; seen++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("sh loop.sh", 4, 2)};
        build.recording->run.files = seen ? FILES_ALL : FILES_NONE;
        for (int i = 0; i < 4; i++)
            build_job(&build, 0, i, i + 1, "convert %d", i);
        conditions_until(build.recording, 4, (Conditions){.used = 1});
        assert_cause(&build, seen ? SERIAL_SCRIPT : SERIAL_DEPENDENCIES,
                     seen ? "one by one" : "either");
    }
}

TEST(ninja_has_joined_the_jobserver_unless_it_ran_its_own_number_of_jobs)
{
    for (int ran = 2; ran <= 3; ran++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 12.0 / ran, 2)};
        int64_t ninja = build_idler(&build, 0, 0, 12.0 / ran, "ninja");
        build_makeflags(&build, 2, true);
        for (int i = 0; i < 12; i++) {
            double start_s = floor((double)i / ran);
            build_idler(&build, ninja, start_s, start_s + 1, "sleep 1");
            build_makeflags(&build, 2, true);
        }
        build_analyse(&build);
        assert_int_equal(build.profile->graph->pool_count, ran == 2 ? 1 : 2);
        assert_within(predict_s(&build, (Machine){.slots = 12}), 1, 0.02);
    }
}

TEST(the_builds_j_does_not_reach_nested_builders)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("ninja -j4", 1, 2)};
    for (int i = 0; i < 4; i++) {
        int64_t inner = build_idler(&build, 0, 0, 1, "ninja -j4");
        for (int job = 0; job < 4; job++)
            build_idler(&build, inner, 0, 1, "sleep 1");
    }
    build_analyse(&build);
    assert_within(predict_s(&build, (Machine){.slots = 1}), 4, 0.02);
    g_autofree char *text = finding_text(finding_of(build.profile, "nested_builders"), false);
    assert_non_null(strstr(text, "16 jobs ran at once on 2 cores"));
}

TEST(a_tracers_delays_are_no_sleep_for_more_jobs_to_fill)
{
    for (int traced = 0; traced < 2; traced++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 8, 2)};
        build.recording->run.method = traced ? "ptrace" : "bpf";
        build.recording->run.recorder_cpu_ns = sketch_ns(5);
        for (int i = 0; i < 16; i++) {
            double start_s = floor(i / 2.0);
            sketch_process(build.recording,
                           (Sketch){0, start_s, start_s + 1, 0.7, .command = "gcc -c a.c"});
        }
        build_analyse(&build);
        assert_int_equal(build_remedy(&build, REMEDY_SLOTS) == nullptr, traced);
    }
}

/* Eight compiles crowd the cores for 4 s, and many brief jobs follow on quiet ones. */
TEST(a_tracers_delays_go_to_the_jobs_that_ran_while_it_queued)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j9", 6, 2)};
    build.recording->run.method = "ptrace";
    for (int i = 0; i < 8; i++) {
        int64_t id = sketch_process(build.recording, (Sketch){0, 0, 4, 1, .command = "gcc -c a.c"});
        build.recording->processes[id].usage.cpu_wait_ns = sketch_ns(2);
    }
    build_idler(&build, 0, 0, 4, "sleep 4");
    for (int i = 0; i < 200; i++)
        build_job(&build, 0, 4 + i / 100.0, 4 + (i + 1) / 100.0, "touch %d", i);
    conditions_until(build.recording, 4, (Conditions){.used = 2, .queued = 4})->recorder_wait_ns =
        sketch_ns(2);
    conditions_until(build.recording, 6, (Conditions){.used = 1})->recorder_wait_ns = sketch_ns(2);
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    assert_within(model->demands[1].sleep_s, 0, 0.01);
    assert_within(model->demands[9].sleep_s, 4, 0.1);
}

TEST(a_tracers_delays_take_nothing_from_the_time_that_the_whole_build_slept)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 4, 2)};
    build.recording->run.method = "ptrace";
    sketch_process(build.recording, (Sketch){0, 0, 4, 0.1, .command = "gcc -c a.c"});
    conditions_until(build.recording, 2, (Conditions){});
    conditions_until(build.recording, 4, (Conditions){.used = 0.05, .queued = 0.95, .others = 1.95})
        ->recorder_wait_ns = sketch_ns(4);
    build_analyse(&build);
    assert_within(predict_s(&build, (Machine){.quiet = true}), 2.1, 0.1);
}

TEST(the_cpu_share_is_reconciled_with_the_busy_cores)
{
    for (int queued = 0; queued < 2; queued++) {
        g_auto(SketchedBuild) build = build_flat(100, 2, 2);
        conditions_until(build.recording, 52, (Conditions){.used = 1.6, .queued = 0.4 * queued});
        build_analyse(&build);
        writable_stages(build.profile)->total.cpu_ns = sketch_ns(1.6 * 52);
        g_autofree char *evidence = verdict_evidence(build.profile);
        assert_int_equal(strstr(evidence, "1.6 of 2 cores busy and had jobs queued") != nullptr,
                         queued);
    }
}

TEST(a_finding_has_the_gain_of_its_remedy)
{
    g_auto(SketchedBuild) build = build_flat(3, 1, 8);
    build_analyse(&build);
    assert_best_remedy(&build, "make -j8", 3);
    assert_within(seconds_from_ns(finding_of(build.profile, "jobs_too_low")->gain_ns), 2, 0.02);
}

TEST(the_summary_shows_a_range_only_where_it_is_wide)
{
    for (int known = 0; known < 2; known++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make", 8, 4)};
        for (int i = 0; i < 8; i++)
            build_job(&build, 0, i, i + 1, known ? "gcc -c %d.c" : "step %d", i);
        build_analyse(&build);
        g_autoptr(Document) document = document_new();
        remedies_add_to_document(document, build.profile,
                                 analysis_remedies(analysis_of(build.profile)), SIZE_MAX);
        const char *remark = table_cell(&g_array_index(document, Block, 0), 1, 2);
        assert_non_null(strstr(remark, known ? "no new hardware" : "trying it would tell"));
    }
}

/* A replay that left a job waiting for ever would end before all the work was done. */
TEST(no_mix_of_caps_and_locks_loses_work)
{
    static const char *const DRIVERS[] = {"make -j2", "make -j3 -l1", "sh a.sh", "ninja", "make"};
    g_autoptr(GRand) chance = g_rand_new_with_seed(13);
    for (int round = 0; round < 200; round++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 20, 2)};
        double work_s = 0;
        for (int i = 1; i < 20; i++) {
            int64_t parent = g_rand_int_range(chance, 0, i);
            const Process *above = &build.recording->processes[parent];
            double end_s = seconds_from_ns(above->end_ns);
            double start_s = g_rand_double_range(chance, seconds_from_ns(above->start_ns), end_s);
            end_s = g_rand_double_range(chance, start_s, end_s);
            build_job(&build, parent, start_s, end_s, "%s",
                      DRIVERS[g_rand_int_range(chance, 0, G_N_ELEMENTS(DRIVERS))]);
            build_makeflags(&build, 2, g_rand_boolean(chance));
            work_s += end_s - start_s;
            if (g_rand_boolean(chance))
                add_limit(&build, (JobLimit){i, 1, "pool", "narrow"});
            if (g_rand_boolean(chance))
                build_wait(&build, i, start_s, 20, WAIT_LOCK_HELD, UNKNOWN);
        }
        build_analyse(&build);
        g_autoptr(Model) model = model_new(build.profile);
        Machine slow = model_complete(model, (Machine){.cpus = 0.01, .slots = 1});
        for (Order order = 0; order < ORDER_COUNT; order++)
            assert_true(model_replay(model, &slow, order).wall_s >= 99 * work_s);
    }
}

TEST(an_inner_make_without_a_limit_is_given_no_number)
{
    Pool pool = {
        .scheduler = scheduler_named("make"), .slots = 4, .source = SLOTS_GIVEN, .is_inner = true};
    assert_string_equal(limit_remark(nullptr, (Limiter){.pool = &pool}), "it is given -j4 there");
    pool.slots = SLOTS_UNLIMITED;
    assert_string_equal(limit_remark(nullptr, (Limiter){.pool = &pool}),
                        "it is given no limit there");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setting_is_advised_as_it_is_typed_and_a_guessed_one_only_beside_j),
        cmocka_unit_test(cargo_counts_a_negative_j_back_from_the_cores),
        cmocka_unit_test(a_higher_j_does_not_lift_a_cap),
        cmocka_unit_test(a_cap_hides_the_order_of_unknown_jobs_as_a_low_j_does),
        cmocka_unit_test(waits_that_nothing_explains_are_a_dependency_or_a_limit),
        cmocka_unit_test(compiles_that_were_seen_to_be_independent_show_a_limit),
        cmocka_unit_test(a_chain_that_was_seen_is_no_fault_of_any_limit),
        cmocka_unit_test(configure_steps_that_queue_for_a_slot_are_limited_by_j),
        cmocka_unit_test(no_gain_is_promised_from_compiles_whose_modules_were_not_seen),
        cmocka_unit_test(more_cores_get_no_credit_for_what_a_higher_j_gains),
        cmocka_unit_test(a_cap_that_keeps_large_jobs_apart_is_not_lifted),
        cmocka_unit_test(a_script_of_independent_compiles_is_a_limit_that_j_does_not_reach),
        cmocka_unit_test(a_scripts_other_steps_move_only_where_their_files_were_seen),
        cmocka_unit_test(ninja_has_joined_the_jobserver_unless_it_ran_its_own_number_of_jobs),
        cmocka_unit_test(the_builds_j_does_not_reach_nested_builders),
        cmocka_unit_test(a_tracers_delays_are_no_sleep_for_more_jobs_to_fill),
        cmocka_unit_test(a_tracers_delays_go_to_the_jobs_that_ran_while_it_queued),
        cmocka_unit_test(a_tracers_delays_take_nothing_from_the_time_that_the_whole_build_slept),
        cmocka_unit_test(the_cpu_share_is_reconciled_with_the_busy_cores),
        cmocka_unit_test(a_finding_has_the_gain_of_its_remedy),
        cmocka_unit_test(the_summary_shows_a_range_only_where_it_is_wide),
        cmocka_unit_test(no_mix_of_caps_and_locks_loses_work),
        cmocka_unit_test(an_inner_make_without_a_limit_is_given_no_number),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

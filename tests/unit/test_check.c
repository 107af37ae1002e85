#include <string.h>

#include "report/format/check.h"
#include "report/format/units.h"
#include "tests/unit/config_text.h"
#include "tests/unit/scenario.h"
#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

static const Scenario PLAIN = {};

/* `offender` is the worst one of the first limit, or else a part of the reason for the outcome. */
static void assert_judged_by(const char *budget, const Scenario *runs, size_t run_count,
                             Scenario build, Outcome outcome, const char *offender)
{
    g_autofree char *text = g_strdup_printf("budget: {%s}", budget);
    g_autoptr(Config) config = config_from_text(text, -1, nullptr);
    g_autoptr(RunSet) earlier = run_count > 0 ? run_set_new("baseline") : nullptr;
    for (size_t i = 0; i < run_count; i++) {
        g_auto(Played) played = scenario_play(runs[i]);
        baseline_add_run(earlier, config->limits, played.profile);
    }
    g_auto(Played) played = scenario_play(build);
    g_autoptr(Check) check = check_build(played.profile, config->limits, earlier);
    if (check->outcome != outcome)
        fail_msg("{%s} has the outcome %d", budget, check->outcome);
    const LimitResult *first = &g_array_index(check->results, LimitResult, 0);
    g_autofree char *reason = check_reason(check, outcome);
    if (outcome == OUTCOME_BROKEN)
        assert_string_equal(g_array_index(first->worst, Measurement, 0).name, offender);
    else if (outcome != OUTCOME_KEPT)
        assert_non_null(strstr(reason, offender));
}

static void assert_judged(const char *budget, const Scenario *baseline, Scenario build,
                          Outcome outcome, const char *offender)
{
    assert_judged_by(budget, baseline, baseline != nullptr, build, outcome, offender);
}

TEST(a_limit_on_the_build_is_exact)
{
    assert_judged("wall: 4.1s, cpu: 16s", nullptr, PLAIN, OUTCOME_KEPT, nullptr);
    assert_judged("wall: 3.9s", nullptr, PLAIN, OUTCOME_BROKEN, "");
    assert_judged("cpu: 15.9s", nullptr, PLAIN, OUTCOME_BROKEN, "");
}

TEST(every_recorded_metric_can_be_limited)
{
    assert_judged("cpu_wait: 17s", nullptr, (Scenario){.cpus = 2}, OUTCOME_KEPT, nullptr);
    assert_judged("cpu_wait: 15s", nullptr, (Scenario){.cpus = 2}, OUTCOME_BROKEN, "");

    g_autoptr(Config) config = config_from_text("budget: {major_faults: 100}", -1, nullptr);
    g_auto(Played) played = scenario_play(PLAIN);
    for (int faults = 100; faults <= 101; faults++) {
        writable_stages(played.profile)->total.major_faults = faults;
        g_autoptr(Check) check = check_build(played.profile, config->limits, nullptr);
        assert_int_equal(check->outcome, faults > 100 ? OUTCOME_BROKEN : OUTCOME_KEPT);
    }
    assert_null(config_from_text("budget: {major_faults: 1s}", -1, nullptr));
}

TEST(a_stage_is_named_by_path_wildcard_or_phase)
{
    Scenario build = {.extra_s = {[1] = 1}};
    assert_judged("stages: {lib: {cpu: 8.5s}}", nullptr, build, OUTCOME_KEPT, nullptr);
    assert_judged("stages: {app: {cpu: 8.5s}}", nullptr, build, OUTCOME_BROKEN, "app");
    assert_judged("stages: {'*': {cpu: 8.5s}}", nullptr, build, OUTCOME_BROKEN, "app");
    assert_judged("stages: {app compile: {cpu: 8.5s}}", nullptr, build, OUTCOME_BROKEN,
                  "app compile");
    assert_judged("stages: {compile: {cpu: 16.5s}}", nullptr, build, OUTCOME_BROKEN, "compile");
}

TEST(a_stage_has_its_own_peak_of_memory)
{
    assert_judged("stages: {lib: {peak_memory: 401M}}", nullptr, PLAIN, OUTCOME_KEPT, nullptr);
    assert_judged("stages: {lib: {peak_memory: 99M}}", nullptr, PLAIN, OUTCOME_BROKEN, "lib");
}

TEST(a_stage_lasts_while_any_of_its_jobs_runs)
{
    assert_judged("stages: {lib: {wall: 4.1s}}", nullptr, PLAIN, OUTCOME_KEPT, nullptr);
    assert_judged("stages: {lib: {wall: 3.9s}}", nullptr, PLAIN, OUTCOME_BROKEN, "lib");
    assert_judged("stages: {lib: {wall: 8.1s}}", nullptr, (Scenario){.jobs = 1}, OUTCOME_KEPT,
                  nullptr);
}

TEST(the_worst_invocation_is_named_and_make_is_not_one)
{
    Scenario build = {.extra_s = {[2] = 1, [7] = 2}};
    assert_judged("invocation: {wall: 3.5s}", nullptr, build, OUTCOME_KEPT, nullptr);
    assert_judged("invocation: {wall: 1.5s}", nullptr, build, OUTCOME_BROKEN, "gcc app/file3.c");
    assert_judged("invocation: {peak_rss: 99M}", nullptr, build, OUTCOME_BROKEN, "gcc lib/file0.c");
}

#define GROWTH "regression: {invocation: {cpu: 50%}, cpu: 10%, wall: 20%}"

TEST(a_baseline_from_an_unsteady_machine_hides_no_doubled_file)
{
    Scenario unsteady = {.slowness = 1.25};
    for (int i = 0; i < SCENARIO_FILES; i++)
        unsteady.extra_s[i] = i % 2 ? 0.1 : -0.1;
    const char *budget = "regression: {invocation: {cpu: 50%}}";
    assert_judged(budget, &unsteady, PLAIN, OUTCOME_KEPT, nullptr);
    assert_judged(budget, &unsteady, (Scenario){.extra_s = {1}}, OUTCOME_BROKEN, "gcc lib/file0.c");
}

TEST(a_slower_or_busier_machine_is_no_regression)
{
    assert_judged(GROWTH, &PLAIN, (Scenario){.slowness = 1.25}, OUTCOME_KEPT, nullptr);
    assert_judged(GROWTH, &PLAIN, (Scenario){.slowness = 1.5, .cpu_model = "older"}, OUTCOME_KEPT,
                  nullptr);
    assert_judged(GROWTH, &PLAIN, (Scenario){.stall = BOUND_CONTENTION, .stall_s = 4}, OUTCOME_KEPT,
                  nullptr);
}

TEST(one_doubled_file_is_caught_whatever_the_machine_did)
{
    for (int percent = 85; percent <= 125; percent += 10) {
        Scenario build = {.top = "/elsewhere", .slowness = percent / 100.0, .extra_s = {[4] = 1}};
        assert_judged(GROWTH, &PLAIN, build, OUTCOME_BROKEN, "gcc lib/file2.c");
    }
}

TEST(growth_of_every_file_is_not_blamed_on_the_machine)
{
    const char *budget = "regression: {cpu: 10%}";
    assert_judged(budget, &PLAIN, (Scenario){.slowness = 1.4}, OUTCOME_BROKEN, "");
    assert_judged(budget, &PLAIN, (Scenario){.slowness = 1.15, .rss_bytes = 110 * MIB},
                  OUTCOME_BROKEN, "");
    assert_judged(budget, &(Scenario){.files = 14}, PLAIN, OUTCOME_BROKEN, "");
    assert_judged("regression: {stages: {app: {cpu: 20%}}}", &PLAIN,
                  (Scenario){.extra_s = {[1] = 2}}, OUTCOME_BROKEN, "app");
}

TEST(what_cannot_be_checked_does_not_pass)
{
    Scenario incomplete = {.incomplete = true};
    assert_judged("wall: 1h, stages: {docs: {cpu: 1s}}", nullptr, PLAIN, OUTCOME_NO_SUCH_STAGE,
                  "lib, app");
    assert_judged("wall: 1h", nullptr, incomplete, OUTCOME_INCOMPLETE, "incomplete");
    assert_judged("wall: 1s", nullptr, incomplete, OUTCOME_BROKEN, "");
    assert_judged(GROWTH, &incomplete, PLAIN, OUTCOME_BASELINE_INCOMPLETE, "incomplete");
    assert_judged(GROWTH, &(Scenario){.stem = "unit"}, PLAIN, OUTCOME_BASELINE_UNRELATED,
                  "unrelated");
    assert_judged(GROWTH, nullptr, PLAIN, OUTCOME_NO_BASELINE, "--baseline");
    assert_judged("wall: 1h, " GROWTH, nullptr, PLAIN, OUTCOME_KEPT, nullptr);
}

TEST(an_unknown_figure_does_not_pass)
{
    g_autoptr(Config) config = config_from_text("budget: {read: 1G}", -1, nullptr);
    g_auto(Played) played = scenario_play(PLAIN);
    writable_stages(played.profile)->total.read_bytes = UNKNOWN;
    g_autoptr(Check) check = check_build(played.profile, config->limits, nullptr);
    assert_int_equal(check->outcome, OUTCOME_NOT_MEASURED);
}

TEST(a_heavier_common_header_is_caught_and_a_harmless_edit_is_not_whatever_the_machine_did)
{
    for (int percent = 60; percent <= 200; percent += 35) {
        Scenario build = MEASURED(.top = "/ci/7", .common_edit = 1, .slowness = percent / 100.0);
        assert_judged(GROWTH, &MEASURED(), build, OUTCOME_KEPT, nullptr);
        build.growth = build.more_faults = 0.15;
        assert_judged("regression: {cpu: 10%}", &MEASURED(), build, OUTCOME_BROKEN, "");
        assert_judged("regression: {wall: 10%}", &MEASURED(), build, OUTCOME_BROKEN, "");
    }
}

TEST(a_stage_is_judged_by_its_own_work)
{
    const char *budget = "regression: {stages: {'*': {cpu: 10%}}}";
    Scenario uneven = MEASURED();
    for (int i = 1; i < SCENARIO_FILES; i += 2)
        uneven.extra_s[i] = 0.3;
    assert_judged(budget, &MEASURED(), uneven, OUTCOME_KEPT, nullptr);
    assert_judged(budget, &MEASURED(), MEASURED(.lib_edit = 1, .lib_growth = 0.15), OUTCOME_BROKEN,
                  "lib");
}

TEST(a_limit_that_is_tighter_than_the_probe_is_not_broken_by_its_error)
{
    assert_judged("regression: {cpu: 1%}", &MEASURED(),
                  MEASURED(.common_edit = 1, .probe_bias = 0.96), OUTCOME_KEPT, nullptr);
}

TEST(page_faults_that_grew_too_halve_that_margin)
{
    Scenario edited = MEASURED(.common_edit = 1, .growth = 0.04);
    assert_judged("regression: {cpu: 1%}", &MEASURED(), edited, OUTCOME_KEPT, nullptr);
    edited.more_faults = 0.04;
    assert_judged("regression: {cpu: 1%}", &MEASURED(), edited, OUTCOME_BROKEN, "");
}

TEST(instructions_decide_where_both_builds_have_them)
{
    const char *budget = "regression: {cpu: 2%}";
    Scenario counted = {.counted = true, .probed = true};
    Scenario slower = {.counted = true, .probed = true, .probe_bias = 0.5, .slowness = 1.9};
    assert_judged(budget, &counted, slower, OUTCOME_KEPT, nullptr);
    slower.growth = 0.04;
    assert_judged(budget, &counted, slower, OUTCOME_BROKEN, "");
    assert_judged("regression: {instructions: 3%}", &counted, slower, OUTCOME_BROKEN, "");
}

TEST(recent_runs_steady_the_baseline_and_older_code_does_not_count)
{
    const char *budget = "regression: {cpu: 10%}";
    Scenario heavier = MEASURED(.common_edit = 1, .growth = 0.15, .more_faults = 0.05);
    const Scenario runs[] = {MEASURED(.probe_bias = 0.92),
                             MEASURED(.slowness = 1.8, .probe_bias = 1.03),
                             MEASURED(.slowness = 0.7, .probe_bias = 1.03)};
    assert_judged_by(budget, runs, 1, heavier, OUTCOME_KEPT, nullptr);
    assert_judged_by(budget, runs, 3, heavier, OUTCOME_BROKEN, "");

    const Scenario accepted[] = {heavier, MEASURED(), MEASURED(), {.incomplete = true}};
    assert_judged_by(GROWTH, accepted, 4, MEASURED(.common_edit = 2, .growth = 0.17), OUTCOME_KEPT,
                     nullptr);
    const Scenario reverted[] = {MEASURED(), heavier, heavier};
    assert_judged_by(budget, reverted, 3, heavier, OUTCOME_BROKEN, "");
}

TEST(a_file_that_only_the_latest_run_has_is_not_averaged_away)
{
    Scenario fewer = MEASURED(.files = 15), latest = MEASURED(.extra_s = {[15] = -0.7});
    assert_judged_by(GROWTH, (Scenario[]){latest, fewer, fewer}, 3, latest, OUTCOME_KEPT, nullptr);
}

TEST(figures_that_differ_are_shown_to_differ)
{
    assert_string_equal(show_figure_beside(sketch_ns(17.04), sketch_ns(17.01), UNIT_NS).text,
                        "17.04s");
    assert_string_equal(show_figure_beside(sketch_ns(17.04), sketch_ns(19), UNIT_NS).text, "17s");
    assert_string_equal(show_figure_beside(300 * MIB + MIB / 5, 300 * MIB, UNIT_BYTES).text,
                        "300.2 MiB");
    assert_string_equal(show_figure_beside(41'001, 41'000, UNIT_COUNT).text, "41,001");
}

TEST(growth_from_nothing_is_shown_without_a_percentage)
{
    g_autoptr(Config) config =
        config_from_text("budget: {regression: {written: 10%}}", -1, nullptr);
    g_auto(Played) played = scenario_play(PLAIN);
    g_autoptr(RunSet) earlier = run_set_new("baseline");
    writable_stages(played.profile)->total.write_bytes = 0;
    baseline_add_run(earlier, config->limits, played.profile);
    writable_stages(played.profile)->total.write_bytes = 50 << 20;
    g_autoptr(Check) check = check_build(played.profile, config->limits, earlier);
    g_autoptr(Document) document = check_document(check);
    assert_string_equal(
        g_array_index(document, Block, 1).text,
        "regression.written: the build grew from 0 B to 50 MiB, and may grow by 10%.");
}

/* The paragraph after the headline and the one broken limit. */
static void assert_explained(Scenario build, const char *explanation)
{
    g_autoptr(Config) config = config_from_text("budget: {regression: {cpu: 10%}}", -1, nullptr);
    g_auto(Played) before = scenario_play(MEASURED()), after = scenario_play(build);
    g_autoptr(RunSet) earlier = run_set_new("baseline");
    baseline_add_run(earlier, config->limits, before.profile);
    g_autoptr(Check) check = check_build(after.profile, config->limits, earlier);
    g_autoptr(Document) document = check_document(check);
    assert_string_equal(g_array_index(document, Block, 2).text, explanation);
}

TEST(a_broken_limit_is_put_down_to_a_file_or_to_options)
{
    assert_explained(
        MEASURED(.common_edit = 1, .growth = 0.25),
        "common.h changed. The 16 invocations that read it did 25% more work (+4.0s of CPU).");
    assert_explained(MEASURED(.compiler = "gcc -O3", .growth = 0.25),
                     "16 invocations had other options, and did 25% more work (+4.0s of CPU). "
                     "`buildstat why --baseline` says which options.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_on_the_build_is_exact),
        cmocka_unit_test(every_recorded_metric_can_be_limited),
        cmocka_unit_test(a_stage_is_named_by_path_wildcard_or_phase),
        cmocka_unit_test(a_stage_has_its_own_peak_of_memory),
        cmocka_unit_test(a_stage_lasts_while_any_of_its_jobs_runs),
        cmocka_unit_test(the_worst_invocation_is_named_and_make_is_not_one),
        cmocka_unit_test(a_baseline_from_an_unsteady_machine_hides_no_doubled_file),
        cmocka_unit_test(a_slower_or_busier_machine_is_no_regression),
        cmocka_unit_test(one_doubled_file_is_caught_whatever_the_machine_did),
        cmocka_unit_test(growth_of_every_file_is_not_blamed_on_the_machine),
        cmocka_unit_test(what_cannot_be_checked_does_not_pass),
        cmocka_unit_test(an_unknown_figure_does_not_pass),
        cmocka_unit_test(
            a_heavier_common_header_is_caught_and_a_harmless_edit_is_not_whatever_the_machine_did),
        cmocka_unit_test(a_stage_is_judged_by_its_own_work),
        cmocka_unit_test(a_limit_that_is_tighter_than_the_probe_is_not_broken_by_its_error),
        cmocka_unit_test(page_faults_that_grew_too_halve_that_margin),
        cmocka_unit_test(instructions_decide_where_both_builds_have_them),
        cmocka_unit_test(recent_runs_steady_the_baseline_and_older_code_does_not_count),
        cmocka_unit_test(a_file_that_only_the_latest_run_has_is_not_averaged_away),
        cmocka_unit_test(figures_that_differ_are_shown_to_differ),
        cmocka_unit_test(growth_from_nothing_is_shown_without_a_percentage),
        cmocka_unit_test(a_broken_limit_is_put_down_to_a_file_or_to_options),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

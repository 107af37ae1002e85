#include <string.h>

#include "report/format/check.h"
#include "tests/unit/config_text.h"
#include "tests/unit/scenario.h"
#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

static const Scenario PLAIN = {};

/* `offender` is the worst one of the first limit, or else a part of the reason for the outcome. */
static void assert_judged(const char *budget, const Scenario *baseline, Scenario build,
                          Outcome outcome, const char *offender)
{
    g_autofree char *text = g_strdup_printf("budget: {%s}", budget);
    g_autoptr(Config) config = config_from_text(text, -1, nullptr);
    g_autoptr(RunSet) earlier = baseline != nullptr ? run_set_new("baseline") : nullptr;
    if (baseline != nullptr) {
        g_auto(Played) played = scenario_play(*baseline);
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
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

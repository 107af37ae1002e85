/* Heavier work is told from slower cores, by the probe, controls and page faults. */
#include "recording/model/core_speed.h"
#include "tests/unit/compared.h"
#include "tests/unit/unit.h"

static void assert_names(const Compared *compared, const char *path, size_t invocations,
                         double growth_s)
{
    assert_int_equal(compared->comparison->files->len, 1);
    const ChangedFile *file = (const ChangedFile *)compared->comparison->files->data;
    assert_string_equal(file->path, path);
    assert_int_equal(file->invocations, invocations);
    assert_within(file->growth_s, growth_s, 0.05);
}

TEST(a_heavier_common_header_is_work_and_is_named_in_any_checkout)
{
    assert_sole_cause(MEASURED(), MEASURED(.common_edit = 1, .growth = 0.25), CAUSE_WORK);
    g_auto(Compared) compared =
        compare(MEASURED(), MEASURED(.top = "/ci/7", .common_edit = 1, .growth = 0.25,
                                     .more_faults = 0.1, .slowness = 1.5));
    assert_names(&compared, "common.h", SCENARIO_FILES, 4);
    assert_within(compared.comparison->diff.work_ratio, 1.25, 0.01);
    assert_within(compared.comparison->diff.cpu_time_ratio, 1.5, 0.01);
}

TEST(a_harmless_edit_on_slower_cores_is_cpu_speed)
{
    assert_sole_cause(MEASURED(), MEASURED(.common_edit = 1, .slowness = 1.25), CAUSE_CPU_SPEED);
    g_auto(Compared) compared = compare(MEASURED(), MEASURED(.common_edit = 1, .slowness = 1.25));
    assert_int_equal(compared.comparison->files->len, 0);
}

static double work_part_s(Scenario a, Scenario b)
{
    g_auto(Compared) compared = compare(a, b);
    return compared.comparison->parts_s[CAUSE_WORK];
}

TEST(the_probe_may_miss_part_of_a_large_slowdown)
{
    assert_true(work_part_s(MEASURED(),
                            MEASURED(.common_edit = 1, .slowness = 1.6, .probe_bias = 0.92)) == 0);
    assert_true(work_part_s(MEASURED(), MEASURED(.common_edit = 1, .growth = 0.09)) > 0);
}

TEST(page_faults_bear_out_a_small_growth)
{
    Scenario edited = MEASURED(.common_edit = 1, .growth = 0.04);
    assert_true(work_part_s(MEASURED(), edited) == 0);
    edited.more_faults = -0.05;
    assert_true(work_part_s(MEASURED(), edited) == 0);
    edited.more_faults = 0.04;
    g_auto(Compared) compared = compare(MEASURED(), edited);
    assert_int_equal(compared.comparison->cause, CAUSE_WORK);
    assert_names(&compared, "common.h", SCENARIO_FILES, 0.64);
}

/* The first build happens to end with one file alone, and the second does not. */
TEST(what_all_files_grew_by_is_not_hidden_by_a_luckier_order)
{
    Scenario heavier = MEASURED(.files = 13, .jobs = 5, .common_edit = 1, .growth = 0.15);
    assert_within(work_part_s(MEASURED(.files = 13), heavier), 4 * log(1.15), 0.05);
}

TEST(of_two_edited_files_the_one_whose_readers_grew_is_named)
{
    g_auto(Compared) header =
        compare(MEASURED(), MEASURED(.common_edit = 1, .lib_edit = 1, .lib_growth = 0.5));
    assert_names(&header, "lib/lib.h", SCENARIO_FILES / 2, 4);
    g_auto(Compared) source = compare(
        MEASURED(), MEASURED(.common_edit = 1, .source_edits = {[3] = 1}, .extra_s = {[3] = 2}));
    assert_names(&source, "app/file1.c", 1, 2);
}

TEST(controls_overrule_a_probe_that_is_off_but_not_a_compiler_that_doubled)
{
    g_auto(Compared) off = compare(MEASURED(), MEASURED(.slowness = 1.3, .probe_bias = 0.8));
    assert_within(off.comparison->diff.work_ratio, 1, 1e-3);
    g_auto(Compared) doubled = compare(MEASURED(), MEASURED(.growth = 1));
    assert_int_equal(doubled.comparison->cause, CAUSE_WORK);
}

TEST(controls_give_the_speed_without_a_probe_and_a_probe_without_controls)
{
    Scenario edited = {.has_digests = true, .lib_edit = 1, .lib_growth = 0.5, .slowness = 1.4};
    g_auto(Compared) by_controls = compare((Scenario){.has_digests = true}, edited);
    assert_within(by_controls.comparison->diff.work_ratio, 1.25, 0.01);
    assert_sole_cause((Scenario){.probed = true}, (Scenario){.probed = true, .growth = 1},
                      CAUSE_WORK);
    g_auto(Compared) unrelated = compare((Scenario){.probed = true},
                                         (Scenario){.probed = true, .stem = "unit", .slowness = 2});
    assert_within(unrelated.comparison->diff.cpu_time_ratio, 2, 0.01);
}

TEST(a_command_that_sampling_saw_otherwise_is_not_known_to_have_changed)
{
    for (int is_sampled = 0; is_sampled < 2; is_sampled++) {
        RunSet *wrapped = scenario_runs(&MEASURED(.compiler = "gcc-16 -O2 -B/opt"), 1);
        wrapped->work.is_sampled = is_sampled;
        g_auto(Compared) compared = compare_sets(scenario_runs(&MEASURED(), 1), wrapped);
        g_auto(WorkDiff) diff = work_diff_between(compared.a, compared.b);
        int changed = 0;
        for (guint i = 0; i < diff.pairs->len; i++)
            changed += g_array_index(diff.pairs, Pair, i).change == CHANGE_KNOWN;
        assert_int_equal(changed > 0, !is_sampled);
    }
}

TEST(what_the_probe_missed_of_a_slowdown_is_work_only_if_page_faults_agree)
{
    Scenario slower = MEASURED(.common_edit = 1, .slowness = 1.9, .probe_bias = 0.82);
    g_auto(Compared) comment = compare(MEASURED(), slower);
    assert_false(comment.comparison->parts_s[CAUSE_WORK] > 0);
    slower.more_faults = 0.2;
    g_auto(Compared) heavier = compare(MEASURED(), slower);
    assert_true(heavier.comparison->parts_s[CAUSE_WORK] > 0);
}

TEST(a_probe_that_overstates_a_slowdown_makes_no_work_of_a_comment)
{
    Scenario slower = MEASURED(.common_edit = 1, .slowness = 1.13, .probe_bias = 1.15);
    g_auto(Compared) there = compare(MEASURED(), slower), back = compare(slower, MEASURED());
    assert_within(there.comparison->diff.work_ratio, 1, 0.01);
    assert_within(back.comparison->diff.work_ratio, 1, 0.01);
}

TEST(page_faults_bear_out_the_cost_of_an_option)
{
    Scenario debugged = MEASURED(.compiler = "gcc -O2 -g", .growth = 0.13, .probe_bias = 1.09);
    assert_true(work_part_s(MEASURED(), debugged) == 0);
    debugged.more_faults = 0.12;
    assert_true(work_part_s(MEASURED(), debugged) > 0);
}

TEST(options_that_cost_more_are_pointed_out_and_others_are_not)
{
    g_auto(Compared) costly = compare(MEASURED(), MEASURED(.compiler = "gcc -O3", .growth = 0.25));
    assert_int_equal(costly.comparison->options.invocations, SCENARIO_FILES);
    assert_within(costly.comparison->options.growth_s, 4, 0.05);
    g_auto(Compared) harmless = compare(MEASURED(), MEASURED(.compiler = "gcc -O3"));
    assert_int_equal(harmless.comparison->options.invocations, 0);
    g_auto(Compared) edited = compare(MEASURED(), MEASURED(.common_edit = 1, .growth = 0.25));
    assert_int_equal(edited.comparison->options.invocations, 0);
}

TEST(a_harmless_edit_beside_costly_ones_is_no_change_of_work)
{
    Scenario later = MEASURED(.lib_edit = 1, .lib_growth = 0.2, .more_lib_faults = 0.2);
    later.source_edits[1] = 1;
    g_auto(Compared) compared = compare(MEASURED(), later);
    assert_int_equal(compared.comparison->diff.changed_count, SCENARIO_FILES / 2);
}

static double measured_growth(Scenario later)
{
    g_auto(Compared) compared = compare(MEASURED(), later);
    return compared.comparison->diff.work_ratio - 1;
}

TEST(page_faults_raise_a_growth_that_falls_short_of_theirs_but_only_a_little)
{
    Scenario heavier = MEASURED(.common_edit = 1, .growth = 0.16, .probe_bias = 1.08);
    heavier.more_faults = 0.05;
    assert_within(measured_growth(heavier), 0.074, 0.002);
    heavier.more_faults = 0.16;
    assert_within(measured_growth(heavier), 0.115, 0.015);
    heavier.more_faults = 3;
    assert_within(measured_growth(heavier), 0.085, 0.01);
    heavier.more_faults = -0.1;
    assert_within(measured_growth(heavier), 0.074, 0.002);
}

TEST(time_that_short_and_long_compiles_gain_alike_is_work_whatever_the_probe_says)
{
    Scenario before = MEASURED(), after = MEASURED(.common_edit = 1, .more_faults = 0.03);
    for (int i = 0; i < SCENARIO_FILES; i++) {
        before.extra_s[i] = i % 2 ? 0.75 : -0.75;
        after.extra_s[i] = before.extra_s[i] + 0.16;
    }
    for (int percent = 100; percent <= 107; percent += 7) {
        after.probe_bias = percent / 100.0;
        g_auto(Compared) compared = compare(before, after);
        assert_within(compared.comparison->diff.work_ratio, 1.145, 0.025);
    }
}

TEST(page_faults_that_slow_the_probe_alone_do_not_make_controls_seem_changed)
{
    g_auto(Compared) compared = compare(MEASURED(.fault_excess = 2), MEASURED());
    assert_within(compared.comparison->diff.work_ratio, 1, 1e-3);
}

TEST(asking_for_a_dependency_file_changes_no_work)
{
    g_auto(Compared) compared = compare(MEASURED(), MEASURED(.compiler = "gcc -O2 -MMD -MP"));
    assert_within(compared.comparison->diff.changed_share, 0, 1e-3);
}

/* Of ten probes, `slow` have their faults and their other pieces slowed by those factors. */
static double speed_with(int slow, int faults, int others)
{
    SpeedSample samples[10];
    for (int i = 0; i < 10; i++) {
        samples[i] = REFERENCE_PROBE;
        samples[i].cpu_ns = 1;
        samples[i].fault_ns *= i < slow ? faults : 1;
        samples[i].cache_ns *= i < slow ? others : 1;
        samples[i].branch_ns *= i < slow ? others : 1;
    }
    return recording_core_speed(&(Recording){.speed_samples = samples, .speed_sample_count = 10},
                                SCALE_ANY_HOST);
}

TEST(page_faults_that_are_slow_by_themselves_hardly_count)
{
    assert_within(speed_with(0, 1, 1), 1, 1e-9);
    assert_within(speed_with(10, 10, 1), 1 / 1.3, 0.01);
}

TEST(pages_that_the_hypervisor_had_to_give_back_are_not_a_slower_core)
{
    assert_within(speed_with(6, 4, 1), 1, 1e-9);
    assert_within(speed_with(6, 4, 4), 0.4 + 0.6 / 4, 1e-9);
}

static double measured_slowdown(const Scenario *earlier, size_t count, Scenario later)
{
    g_autoptr(RunSet) a = scenario_runs(earlier, count), b = scenario_runs(&later, 1);
    g_auto(WorkDiff) diff = work_diff_between(a, b);
    return diff.speed.probe;
}

TEST(page_faults_tell_most_of_the_speed_but_only_under_one_kernel)
{
    const Scenario runs[] = {MEASURED(), MEASURED(.kernel = "new", .fault_excess = 0.4)};
    assert_within(measured_slowdown(runs, 1, MEASURED(.fault_excess = 0.4)), 1.3, 0.01);
    assert_within(measured_slowdown(runs, 1, runs[1]), 1.12, 0.01);
    assert_within(measured_slowdown(runs, 2, runs[0]), 2 / (1 + 1.12), 0.01);
}

TEST(a_precompiled_header_that_halves_many_files_is_work)
{
    Scenario precompiled = {.compiler = "gcc -O2 -include pch.h", .lib_growth = -0.42};
    assert_sole_cause(PLAIN, precompiled, CAUSE_WORK);
    precompiled.probed = precompiled.has_digests = true;
    assert_sole_cause(MEASURED(), precompiled, CAUSE_WORK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_heavier_common_header_is_work_and_is_named_in_any_checkout),
        cmocka_unit_test(a_harmless_edit_on_slower_cores_is_cpu_speed),
        cmocka_unit_test(the_probe_may_miss_part_of_a_large_slowdown),
        cmocka_unit_test(page_faults_bear_out_a_small_growth),
        cmocka_unit_test(what_all_files_grew_by_is_not_hidden_by_a_luckier_order),
        cmocka_unit_test(of_two_edited_files_the_one_whose_readers_grew_is_named),
        cmocka_unit_test(controls_overrule_a_probe_that_is_off_but_not_a_compiler_that_doubled),
        cmocka_unit_test(controls_give_the_speed_without_a_probe_and_a_probe_without_controls),
        cmocka_unit_test(a_command_that_sampling_saw_otherwise_is_not_known_to_have_changed),
        cmocka_unit_test(what_the_probe_missed_of_a_slowdown_is_work_only_if_page_faults_agree),
        cmocka_unit_test(a_probe_that_overstates_a_slowdown_makes_no_work_of_a_comment),
        cmocka_unit_test(page_faults_bear_out_the_cost_of_an_option),
        cmocka_unit_test(options_that_cost_more_are_pointed_out_and_others_are_not),
        cmocka_unit_test(a_harmless_edit_beside_costly_ones_is_no_change_of_work),
        cmocka_unit_test(page_faults_raise_a_growth_that_falls_short_of_theirs_but_only_a_little),
        cmocka_unit_test(
            time_that_short_and_long_compiles_gain_alike_is_work_whatever_the_probe_says),
        cmocka_unit_test(page_faults_that_slow_the_probe_alone_do_not_make_controls_seem_changed),
        cmocka_unit_test(asking_for_a_dependency_file_changes_no_work),
        cmocka_unit_test(page_faults_that_are_slow_by_themselves_hardly_count),
        cmocka_unit_test(pages_that_the_hypervisor_had_to_give_back_are_not_a_slower_core),
        cmocka_unit_test(page_faults_tell_most_of_the_speed_but_only_under_one_kernel),
        cmocka_unit_test(a_precompiled_header_that_halves_many_files_is_work),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

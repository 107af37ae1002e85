#include <math.h>

#include "recording/model/core_speed.h"
#include "report/format/comparison.h"
#include "report/format/comparison_words.h"
#include "tests/unit/scenario.h"
#include "tests/unit/unit.h"

typedef struct {
    RunSet *a;
    RunSet *b;
    Comparison *comparison;
} Compared;

static void compared_clear(Compared *compared)
{
    comparison_free(compared->comparison);
    run_set_free(compared->a);
    run_set_free(compared->b);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compared, compared_clear)

static Compared compare_sets(RunSet *a, RunSet *b)
{
    return (Compared){a, b, comparison_new(a, b)};
}

static Compared compare(Scenario a, Scenario b)
{
    return compare_sets(scenario_runs(&a, 1), scenario_runs(&b, 1));
}

static const Scenario PLAIN = {};

/* The cause is found in both directions, and explains nearly all of the difference. */
static void assert_sole_cause(Scenario a, Scenario b, Cause cause)
{
    for (int reversed = 0; reversed < 2; reversed++) {
        g_auto(Compared) compared = reversed ? compare(b, a) : compare(a, b);
        assert_string_equal(CAUSE_WORDS[compared.comparison->cause].key, CAUSE_WORDS[cause].key);
        if (cause != CAUSE_NOISE)
            assert_within(compared.comparison->parts_s[cause] / compared.comparison->difference_s,
                          1, 0.1);
    }
}

static const char *top_move(const Compared *compared)
{
    return pair_item(&g_array_index(compared->comparison->invocations, Move, 0).pair)->name;
}

TEST(each_change_of_machine_gets_its_own_cause)
{
    assert_sole_cause(PLAIN, (Scenario){.slowness = 1.6}, CAUSE_CPU_SPEED);
    assert_sole_cause(PLAIN, (Scenario){.cpus = 2}, CAUSE_CPUS);
    assert_sole_cause(PLAIN, (Scenario){.cpus = 1, .jobs = 1}, CAUSE_CPUS);
    assert_sole_cause(PLAIN, (Scenario){.jobs = 2}, CAUSE_JOBS);
    assert_sole_cause(PLAIN, (Scenario){.chained = true}, CAUSE_JOBS);
    assert_sole_cause(PLAIN, (Scenario){.stall = BOUND_MEMORY, .stall_s = 3}, CAUSE_MEMORY);
    assert_sole_cause(PLAIN, (Scenario){.stall = BOUND_DISK, .stall_s = 3}, CAUSE_DISK);
    assert_sole_cause(PLAIN, (Scenario){.stall = BOUND_CONTENTION, .stall_s = 3}, CAUSE_CONTENTION);
    assert_sole_cause(PLAIN, (Scenario){.stall = BOUND_WAITING, .stall_s = 3}, CAUSE_WAITING);
}

TEST(a_sleeper_that_holds_a_slot_is_waiting)
{
    assert_sole_cause((Scenario){.jobs = 2}, (Scenario){.jobs = 2, .sleep_s = 8}, CAUSE_WAITING);
}

TEST(a_host_that_is_always_crowded_is_not_the_cause)
{
    Scenario crowded = {.jobs = 2, .stall = BOUND_CONTENTION, .stall_s = 16};
    assert_sole_cause(crowded, (Scenario){.jobs = 1, .stall = BOUND_CONTENTION, .stall_s = 32},
                      CAUSE_JOBS);
}

TEST(kernel_time_during_a_shortage_is_memory)
{
    g_auto(Played) short_of_memory = scenario_play((Scenario){.slowness = 2});
    writable_stages(short_of_memory.profile)->total.system_ns =
        short_of_memory.profile->stages->total.cpu_ns / 2;
    verdicts_to_change(short_of_memory.profile)->whole.shares[BOUND_MEMORY] = 0.5;
    RunSet *set = run_set_new("short of memory");
    run_set_add(set, short_of_memory.profile);
    g_auto(Compared) compared = compare_sets(scenario_runs(&PLAIN, 1), set);
    assert_within(compared.comparison->parts_s[CAUSE_MEMORY], 4, 0.1);
}

TEST(losses_that_overlap_invent_no_other_cause)
{
    g_auto(Played) played = scenario_play((Scenario){.stall = BOUND_MEMORY, .stall_s = 8});
    Timeline *timeline = &verdicts_to_change(played.profile)->timeline;
    for (Slice *slice = timeline->slices; slice < timeline->slices + timeline->count; slice++)
        slice->lost.neighbours_ns = slice->end_ns - slice->start_ns;
    RunSet *set = run_set_new("overlapping");
    run_set_add(set, played.profile);
    g_auto(Compared) compared = compare_sets(scenario_runs(&PLAIN, 1), set);
    assert_within(compared.comparison->parts_s[CAUSE_MEMORY], 8, 0.1);
    assert_within(compared.comparison->parts_s[CAUSE_JOBS], 0, 0.1);
}

TEST(the_same_sleep_with_fewer_jobs_is_jobs)
{
    assert_sole_cause((Scenario){.jobs = 2, .sleep_s = 16}, (Scenario){.jobs = 1, .sleep_s = 16},
                      CAUSE_JOBS);
}

TEST(jobs_pinned_within_the_build_had_fewer_cores)
{
    Scenario pinned = {.cpus = 2};
    RunSet *set = scenario_runs(&pinned, 1);
    set->host.allowed_cpus = 4;
    g_auto(Compared) compared = compare_sets(scenario_runs(&PLAIN, 1), set);
    assert_int_equal(compared.comparison->cause, CAUSE_CPUS);
}

TEST(what_sampling_missed_is_no_change_of_work)
{
    g_auto(Played) sampled = scenario_play(PLAIN);
    sampled.recording->run.method = "sample";
    for (size_t i = 1; i < sampled.profile->invocations->count; i++) {
        int64_t missed_ns = sampled.profile->invocations->items[i].usage.cpu_ns / (i % 4 ? 4 : 2);
        sampled.profile->invocations->items[i].usage.cpu_ns -= missed_ns;
        writable_stages(sampled.profile)->unattributed_cpu_ns += missed_ns;
    }
    RunSet *set = run_set_new("sampled");
    run_set_add(set, sampled.profile);
    g_auto(Compared) compared = compare_sets(scenario_runs(&PLAIN, 1), set);
    assert_int_equal(compared.comparison->diff.changed_count, 0);
    assert_true(compared.comparison->parts_s[CAUSE_WORK] == 0);
}

TEST(cores_and_jobs_that_went_unused_explain_nothing)
{
    assert_sole_cause((Scenario){.cpus = 64}, PLAIN, CAUSE_NOISE);
    assert_sole_cause((Scenario){.jobs = 16}, PLAIN, CAUSE_NOISE);
}

TEST(two_causes_share_the_difference)
{
    g_auto(Compared) compared = compare(PLAIN, (Scenario){.cpus = 2, .jobs = 1});
    assert_within(compared.comparison->parts_s[CAUSE_CPUS], 6, 0.2);
    assert_within(compared.comparison->parts_s[CAUSE_JOBS], 6, 0.2);
}

TEST(a_slow_file_that_ends_alone_is_all_work)
{
    Scenario wide = {.cpus = 16, .jobs = 16}, slow = wide;
    slow.extra_s[5] = 4;
    assert_sole_cause(wide, slow, CAUSE_WORK);
    g_auto(Compared) compared = compare(wide, slow);
    assert_string_equal(top_move(&compared), "gcc app/file2.c");
    assert_int_equal(compared.comparison->diff.changed_count, 1);
}

TEST(more_files_or_harder_options_are_work)
{
    assert_sole_cause((Scenario){.files = 1}, PLAIN, CAUSE_WORK);
    assert_sole_cause((Scenario){.compiler = "gcc -O0"}, (Scenario){.slowness = 2}, CAUSE_WORK);
    assert_sole_cause((Scenario){.files = 1}, (Scenario){.files = 1, .extra_s = {1}}, CAUSE_WORK);
}

TEST(work_is_matched_across_checkouts_and_compilers)
{
    Scenario elsewhere = {.top = "/ci/w/7",
                          .compiler = "x86_64-linux-gnu-gcc-13 -O2",
                          .cpu_model = "older",
                          .slowness = 2,
                          .extra_s = {[3] = 1}};
    g_auto(Compared) compared = compare(PLAIN, elsewhere);
    assert_int_equal(compared.comparison->cause, CAUSE_CPU_SPEED);
    assert_within(compared.comparison->diff.cpu_time_ratio, 2, 0.01);
    assert_int_equal(compared.comparison->diff.changed_count, 1);
}

TEST(temporary_names_are_matched_but_other_projects_are_not)
{
    g_auto(Compared) renamed =
        compare((Scenario){.stem = "ccA8xQ2z"}, (Scenario){.stem = "ccZk31Pw"});
    assert_true(renamed.comparison->diff.related);
    assert_int_equal(renamed.comparison->diff.changed_count, 0);
    g_auto(Compared) other = compare(PLAIN, (Scenario){.stem = "unit", .slowness = 2});
    assert_false(other.comparison->diff.related);
    assert_int_equal(other.comparison->cause, CAUSE_WORK);
}

TEST(drift_is_noise_on_one_model_of_processor_only)
{
    assert_sole_cause(PLAIN, (Scenario){.slowness = 1.15}, CAUSE_NOISE);
    assert_sole_cause(PLAIN, (Scenario){.slowness = 1.15, .cpu_model = "older"}, CAUSE_CPU_SPEED);
}

TEST(uneven_drift_is_noise_for_longer)
{
    Scenario uneven = {.slowness = 1.28};
    assert_sole_cause(PLAIN, uneven, CAUSE_CPU_SPEED);
    for (int i = 0; i < SCENARIO_FILES; i++)
        uneven.extra_s[i] = i % 8 < 4 ? 0.1 : -0.1;
    assert_sole_cause(PLAIN, uneven, CAUSE_NOISE);
}

TEST(repeated_runs_set_the_noise_and_outvote_an_outlier)
{
    const Scenario steady[] = {{.slowness = 1},
                               {.slowness = 1.01},
                               {.slowness = 0.99},
                               {.slowness = 1},
                               {.stall = BOUND_DISK, .stall_s = 20}};
    const Scenario slower[] = {
        {.slowness = 1.17}, {.slowness = 1.18}, {.slowness = 1.16}, {.slowness = 1.17}};
    const Scenario erratic[] = {{.slowness = 0.7}, {.slowness = 1.4}, {.slowness = 1.9}};
    g_auto(Compared) sure = compare_sets(scenario_runs(steady, 5), scenario_runs(slower, 4));
    assert_int_equal(sure.comparison->cause, CAUSE_CPU_SPEED);
    assert_within(sure.comparison->wall_ratio, 1.17, 0.02);
    g_auto(Compared) unsure = compare_sets(scenario_runs(steady, 5), scenario_runs(erratic, 3));
    assert_int_equal(unsure.comparison->cause, CAUSE_NOISE);
}

static Scenario random_scenario(GRand *random)
{
    Scenario scenario = {
        .cpus = g_rand_int_range(random, 1, 9),
        .jobs = g_rand_int_range(random, 1, 9),
        .files = g_rand_int_range(random, 1, SCENARIO_FILES + 1),
        .slowness = g_rand_double_range(random, 0.1, 0.5),
        .sleep_s = g_rand_int_range(random, 0, 2),
        .stall = g_rand_boolean(random) ? BOUND_DISK : BOUND_CONTENTION,
        .stall_s = g_rand_int_range(random, 0, 2),
    };
    scenario.extra_s[g_rand_int_range(random, 0, SCENARIO_FILES)] = 3;
    return scenario;
}

TEST(causes_add_up_and_mirror_when_the_sides_swap)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 100; round++) {
        Scenario a = random_scenario(random), b = random_scenario(random);
        g_auto(Compared) forth = compare(a, b);
        g_auto(Compared) back = compare(b, a);
        double sum_s = 0;
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
            sum_s += forth.comparison->parts_s[cause];
            assert_true(fabs(forth.comparison->parts_s[cause] + back.comparison->parts_s[cause]) <
                        1e-4);
        }
        assert_true(fabs(sum_s - forth.comparison->difference_s) < 1e-6);
    }
}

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

TEST(page_faults_that_are_slow_by_themselves_hardly_count)
{
    SpeedSample sample = REFERENCE_PROBE;
    assert_within(speed_sample_speed(&sample, SCALE_ANY_HOST), 1, 1e-9);
    sample.fault_ns *= 10;
    assert_within(speed_sample_speed(&sample, SCALE_ANY_HOST), 1 / 1.3, 0.01);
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

static void assert_says(Document *taken, const char *part)
{
    g_autoptr(Document) document = taken;
    g_autofree char *text = document_as_markdown(document);
    assert_contains(text, part);
}

static void assert_comparison_says(const Compared *compared, const char *part)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    assert_says(comparison_document(compared->comparison, warnings), part);
}

TEST(what_changed_is_listed_first_beside_a_larger_cause)
{
    g_auto(Compared) one = compare(
        MEASURED(), MEASURED(.cpus = 1, .source_edits = {[15] = 1}, .extra_s = {[15] = 0.6}));
    assert_int_equal(one.comparison->cause, CAUSE_CPUS);
    assert_string_equal(top_move(&one), "gcc app/file7.c");
    assert_int_equal(one.comparison->change_count, 1);
    g_auto(Compared) all = compare(MEASURED(), MEASURED(.common_edit = 1, .growth = 0.25));
    assert_comparison_says(&all, "and 10 more that changed");
}

TEST(a_longer_sleep_is_listed_with_its_wall_time_though_the_build_took_no_longer)
{
    g_auto(Compared) compared =
        compare((Scenario){.jobs = 5, .sleep_s = 1}, (Scenario){.jobs = 5, .sleep_s = 3});
    assert_string_equal(top_move(&compared), "sleep 1");
    assert_comparison_says(&compared, "waiting | 1.0s to 3.0s");
}

/* The sides are named a, b and c, and 4 s cost 1, 2 and 3 in their currencies. */
static void assert_ranking_says(const Scenario sides[3], const char *currencies, const char *part)
{
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)run_set_free);
    g_auto(GStrv) units = g_strsplit(currencies, " ", -1);
    for (int i = 0; i < 3; i++) {
        RunSet *set = scenario_runs(&sides[i], 1);
        g_strlcpy(set->name, (char[]){(char)('a' + i), '\0'}, 2);
        set->price_per_hour = 900.0 * (i + 1);
        set->currency = units[i];
        g_ptr_array_add(sets, set);
    }
    g_autoptr(GPtrArray) comparisons = comparisons_build(sets), warnings = g_ptr_array_new();
    assert_says(ranking_document(comparisons, warnings), part);
}

TEST(a_ranking_names_its_problem_in_the_headline)
{
    const Scenario cut = {.incomplete = true}, quick = {.stem = "unit", .slowness = 0.2};
    assert_ranking_says((Scenario[]){cut, cut, cut}, "¥ ¥ ¥", "None of the 3 builds");
    const Scenario odd[] = {quick, {.slowness = 2}, PLAIN};
    assert_ranking_says(
        odd, "¥ ¥ ¥", "a is an unrelated build, so it is not ranked. The fastest of the rest is c");
    assert_ranking_says(odd, "¥ ¥ ¥", "The cheapest is c");
    const Scenario apart[] = {{.probed = true},
                              {.probed = true, .stem = "unit", .slowness = 0.5},
                              {.probed = true, .stem = "part"}};
    assert_ranking_says(apart, "¥ ¥ ¥", "These are unrelated builds");
    assert_ranking_says(apart, "¥ ¥ ¥", "b had the fastest cores, by 100%");
}

TEST(prices_keep_their_currency_and_unlike_ones_are_not_ranked)
{
    const Scenario sides[] = {PLAIN, PLAIN, PLAIN};
    assert_ranking_says(sides, "EUR EUR EUR", "The cheapest is a, at 1.00 EUR a build");
    assert_ranking_says(sides, "EUR ¥ EUR", "different currencies");
    assert_ranking_says(sides, "EUR ¥ EUR", "¥2.00");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_of_machine_gets_its_own_cause),
        cmocka_unit_test(a_sleeper_that_holds_a_slot_is_waiting),
        cmocka_unit_test(a_host_that_is_always_crowded_is_not_the_cause),
        cmocka_unit_test(kernel_time_during_a_shortage_is_memory),
        cmocka_unit_test(losses_that_overlap_invent_no_other_cause),
        cmocka_unit_test(the_same_sleep_with_fewer_jobs_is_jobs),
        cmocka_unit_test(jobs_pinned_within_the_build_had_fewer_cores),
        cmocka_unit_test(what_sampling_missed_is_no_change_of_work),
        cmocka_unit_test(cores_and_jobs_that_went_unused_explain_nothing),
        cmocka_unit_test(two_causes_share_the_difference),
        cmocka_unit_test(a_slow_file_that_ends_alone_is_all_work),
        cmocka_unit_test(more_files_or_harder_options_are_work),
        cmocka_unit_test(work_is_matched_across_checkouts_and_compilers),
        cmocka_unit_test(temporary_names_are_matched_but_other_projects_are_not),
        cmocka_unit_test(drift_is_noise_on_one_model_of_processor_only),
        cmocka_unit_test(uneven_drift_is_noise_for_longer),
        cmocka_unit_test(repeated_runs_set_the_noise_and_outvote_an_outlier),
        cmocka_unit_test(causes_add_up_and_mirror_when_the_sides_swap),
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
        cmocka_unit_test(page_faults_raise_a_growth_that_falls_short_of_theirs_but_only_a_little),
        cmocka_unit_test(
            time_that_short_and_long_compiles_gain_alike_is_work_whatever_the_probe_says),
        cmocka_unit_test(page_faults_that_slow_the_probe_alone_do_not_make_controls_seem_changed),
        cmocka_unit_test(asking_for_a_dependency_file_changes_no_work),
        cmocka_unit_test(page_faults_that_are_slow_by_themselves_hardly_count),
        cmocka_unit_test(page_faults_tell_most_of_the_speed_but_only_under_one_kernel),
        cmocka_unit_test(a_precompiled_header_that_halves_many_files_is_work),
        cmocka_unit_test(what_changed_is_listed_first_beside_a_larger_cause),
        cmocka_unit_test(
            a_longer_sleep_is_listed_with_its_wall_time_though_the_build_took_no_longer),
        cmocka_unit_test(a_ranking_names_its_problem_in_the_headline),
        cmocka_unit_test(prices_keep_their_currency_and_unlike_ones_are_not_ranked),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

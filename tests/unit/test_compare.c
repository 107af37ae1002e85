#include <math.h>

#include "report/format/comparison.h"
#include "tests/unit/compared.h"
#include "tests/unit/unit.h"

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
        cmocka_unit_test(what_changed_is_listed_first_beside_a_larger_cause),
        cmocka_unit_test(
            a_longer_sleep_is_listed_with_its_wall_time_though_the_build_took_no_longer),
        cmocka_unit_test(a_ranking_names_its_problem_in_the_headline),
        cmocka_unit_test(prices_keep_their_currency_and_unlike_ones_are_not_ranked),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

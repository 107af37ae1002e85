/* Histories of imagined builds, in which what changed is known. */
#include "base/interned.h"
#include "report/format/trend/curve.h"
#include "report/format/trend/trend.h"
#include "tests/unit/scenario.h"
#include "tests/unit/unit.h"

enum { RUNS = 12, STEP_AT = 7 };

typedef struct {
    Scenario scenario;
    const char *host;
    const char *commit; /* default: its position */
    int wait_status;
    int64_t outputs, found_outputs;
    bool is_damaged; /* beyond its totals */
} PastRun;

typedef struct {
    PastRun runs[RUNS];
    int64_t budget_runs; /* default: no limit */
    _Atomic int reads;
} History;

static bool read_run(const char *path, RunSet *set, const void *data, GError **error)
{
    History *history = (History *)data;
    const PastRun *run = &history->runs[g_ascii_strtoll(path, nullptr, 10)];
    history->reads++;
    if (run->is_damaged) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s is damaged", path);
        return false;
    }
    g_auto(Played) played = scenario_play(run->scenario);
    run_set_add(set, played.profile);
    return true;
}

static Trend *trend_of(History *history)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)trend_run_free);
    /* They are given in the wrong order. */
    for (int i = RUNS; i-- > 0;) {
        PastRun *run = &history->runs[i];
        run->scenario.probed = true;
        g_auto(Played) played = scenario_play(run->scenario);
        Recording *recording = played.recording;
        recording->path = g_strdup_printf("%d", i);
        recording->host.name = run->host;
        recording->run.started_unix_us = i;
        recording->run.wait_status = run->wait_status;
        recording->run.outputs = run->outputs;
        recording->run.found_outputs = run->found_outputs;
        recording_append(recording, TABLE_LABEL,
                         &(Label){"commit", run->commit ?: recording->path});
        g_ptr_array_add(runs, trend_run_new(recording, 1));
    }
    return trend_new(runs, (RunReader){read_run, history, history->budget_runs ?: INT64_MAX});
}

static void change_from(History *history, int first, Scenario scenario)
{
    for (int i = first; i < RUNS; i++)
        history->runs[i].scenario = scenario;
}

/* Each run's series as a letter, or a dash. The latest run's is "a". */
static const char *series_of(History *history)
{
    g_autoptr(Trend) trend = trend_of(history);
    char letters[RUNS + 1] = {};
    for (int i = 0; i < RUNS; i++) {
        int32_t series = ((TrendRun *)trend->runs->pdata[i])->series;
        letters[i] = (char)(series != NONE ? 'a' + series : '-');
    }
    return g_intern_string(letters);
}

static const Series *only_series(const Trend *trend)
{
    assert_int_equal(trend->series->len, 1);
    return trend->series->pdata[0];
}

static const Shift *only_step(const Trend *trend)
{
    const Series *series = only_series(trend);
    assert_int_equal(series->steps->len, 1);
    const Shift *step = &g_array_index(series->steps, Shift, 0);
    assert_int_equal(series_run(series, step->after)->index, STEP_AT);
    return step;
}

static void assert_step(Scenario after, Cause cause, double ratio)
{
    History history = {};
    change_from(&history, STEP_AT, after);
    g_autoptr(Trend) trend = trend_of(&history);
    const Shift *step = only_step(trend);
    assert_int_equal(step->cause, cause);

    assert_within(shift_ratio(step), ratio, 0.03 * ratio);
}

TEST(a_step_has_the_cause_that_compare_gives)
{
    assert_step((Scenario){.extra_s = {1, 1, 1, 1}}, CAUSE_WORK, 1.25);
    assert_step((Scenario){.jobs = 2}, CAUSE_JOBS, 2);
    assert_step((Scenario){.stall = BOUND_WAITING, .stall_s = 2}, CAUSE_WAITING, 1.5);
    assert_step((Scenario){.stall = BOUND_DISK, .stall_s = 2}, CAUSE_DISK, 1.5);
}

static void assert_host_step(Scenario after, Cause cause, double ratio)
{
    History history = {};
    change_from(&history, STEP_AT, after);
    g_autoptr(Trend) trend = trend_of(&history);
    const Series *series = only_series(trend);
    assert_int_equal(series->steps->len, 0);
    assert_int_equal(series->host_steps->len, 1);
    const Shift *step = &g_array_index(series->host_steps, Shift, 0);
    assert_int_equal(step->after, STEP_AT);
    assert_int_equal(step->cause, cause);
    assert_near(shift_ratio(step), ratio);
}

TEST(a_step_of_the_host_is_not_the_builds)
{
    assert_host_step((Scenario){.stall = BOUND_CONTENTION, .stall_s = 4}, CAUSE_CONTENTION, 2);
    assert_host_step((Scenario){.slowness = 1.5}, CAUSE_CPU_SPEED, 1.5);
}

TEST(time_queued_behind_other_programs_is_crowding_but_not_behind_its_own_jobs)
{
    for (int has_neighbour = 0; has_neighbour < 2; has_neighbour++) {
        g_autoptr(Recording) recording = sketch_new("make -j4", 10, 2);
        Sample *sample = sketch_sample(recording, 10);
        sample->cores_busy_ns = sketch_ns(20);
        sample->cpu_ns = sketch_ns(has_neighbour ? 10 : 20);
        sample->cpu_wait_ns = sketch_ns(40) - sample->cpu_ns;
        sketch_finish(recording);
        TrendRun *run = trend_run_new(recording, 0);
        assert_near(run->crowding, has_neighbour ? 2 : 1);
        assert_near(run->active_share, 1);
        trend_run_free(run);
    }
}

TEST(a_step_in_memory_alone_is_one_of_memory)
{
    History history = {};
    change_from(&history, STEP_AT, (Scenario){.rss_bytes = 200 * MIB});
    g_autoptr(Trend) trend = trend_of(&history);
    assert_int_equal(shift_figure(only_step(trend)), FIGURE_MEMORY);
    assert_near(shift_ratio(only_step(trend)), 2);
}

TEST(slower_cores_are_no_step_and_hide_none)
{
    History history = {};
    change_from(&history, 4, (Scenario){.slowness = 1.4});
    g_autoptr(Trend) flat = trend_of(&history);
    assert_int_equal(only_series(flat)->steps->len, 0);
    assert_null(only_series(flat)->growth);
    assert_near(trend_run_adjusted(flat->runs->pdata[0], FIGURE_CPU), 16 * 1.4);

    change_from(&history, STEP_AT, (Scenario){.extra_s = {1, 1, 1, 1}});
    g_autoptr(Trend) trend = trend_of(&history);
    assert_int_equal(only_step(trend)->cause, CAUSE_WORK);
    assert_near(only_step(trend)->ratios[FIGURE_CPU], 1.25);
}

TEST(a_heavier_header_is_named_though_the_probe_errs_by_as_much)
{
    History history = {};
    for (int i = 0; i < RUNS; i++) {
        bool is_after = i >= STEP_AT;
        history.runs[i].scenario =
            MEASURED(.slowness = 1 + 0.2 * (i % 3), .probe_bias = 1 + 0.1 * (i % 2),
                     .lib_edit = is_after, .lib_growth = 0.2 * is_after,
                     .more_faults = 0.02 * is_after);
    }
    g_autoptr(Trend) trend = trend_of(&history);
    assert_within(only_step(trend)->ratios[FIGURE_CPU], 1.1, 0.02);
    assert_string_equal(only_step(trend)->files[0], "lib/lib.h");
}

TEST(a_new_kernel_with_quicker_page_faults_is_no_step)
{
    History history = {};
    for (int i = 0; i < RUNS; i++)
        history.runs[i].scenario = MEASURED(.common_edit = i, .kernel = i < STEP_AT ? "old" : "new",
                                            .fault_excess = i < STEP_AT ? 0.12 : 0);
    g_autoptr(Trend) trend = trend_of(&history);
    assert_int_equal(only_series(trend)->steps->len, 0);
}

/* The files that the next commit edits happen to be slow in the run before it. */
TEST(a_link_that_neither_faults_nor_totals_bear_out_is_no_step)
{
    History history = {};
    for (int i = 0; i < RUNS; i++)
        history.runs[i].scenario =
            MEASURED(.probe_bias = 1 + 0.1 * (i % 2), .lib_edit = i >= STEP_AT,
                     .lib_growth = 0.2 * (i == STEP_AT - 1));
    g_autoptr(Trend) trend = trend_of(&history);
    assert_int_equal(only_series(trend)->steps->len, 0);
}

TEST(a_little_more_at_each_commit_is_growth)
{
    History history = {};
    for (int i = 0; i < RUNS; i++) {
        for (int file = 0; file < SCENARIO_FILES; file++)
            history.runs[i].scenario.extra_s[file] = 0.02 * i;
    }
    g_autoptr(Trend) trend = trend_of(&history);
    const Series *series = only_series(trend);
    assert_int_equal(series->steps->len, 0);
    assert_non_null(series->growth);
    assert_int_equal(series->growth->cause, CAUSE_WORK);
    assert_within(shift_ratio(series->growth), 1.22, 0.02);
}

static const char *series_with(Scenario other, const char *pattern)
{
    History history = {};
    for (int i = 0; i < RUNS; i++)
        history.runs[i].scenario = pattern[i] == 'x' ? other : (Scenario){};
    return series_of(&history);
}

TEST(other_hardware_and_other_projects_are_apart)
{
    assert_string_equal(series_with((Scenario){.cpu_model = "other"}, "......xxxxxx"),
                        "bbbbbbaaaaaa");
    assert_string_equal(series_with((Scenario){.cpus = 2}, ".x.x.x.x.x.x"), "babababababa");
    assert_string_equal(series_with((Scenario){.stem = "other"}, "......xxxxxx"), "bbbbbbaaaaaa");
}

TEST(options_that_alternate_are_apart_but_a_change_of_them_is_not)
{
    Scenario debug = {.compiler = "gcc -O0"};
    assert_string_equal(series_with(debug, ".x.x.x.x.x.x"), "babababababa");
    assert_string_equal(series_with((Scenario){.jobs = 2}, "..xx..xx..xx"), "bbaabbaabbaa");
    assert_string_equal(series_with(debug, "...........x"), "aaaaaaaaaaaa");
    assert_string_equal(series_with(debug, "....xxxx...."), "aaaaaaaaaaaa");
    assert_string_equal(series_with(debug, ".....x......"), "aaaaabaaaaaa");
    debug.top = "/debug";
    assert_string_equal(series_with(debug, "......xxxxxx"), "bbbbbbaaaaaa");
}

TEST(runners_and_checkouts_that_come_and_go_are_one_series)
{
    History history = {};
    for (int i = 0; i < RUNS; i++) {
        history.runs[i].host = intern_printf("runner-%d", i);
        history.runs[i].scenario.top = intern_printf("/builds/%d", i);
    }
    assert_string_equal(series_of(&history), "aaaaaaaaaaaa");
    for (int i = 0; i < RUNS; i++)
        history.runs[i].host = i < 6 ? "laptop" : "server";
    assert_string_equal(series_of(&history), "bbbbbbaaaaaa");
}

TEST(runs_that_did_not_build_everything_spoil_nothing)
{
    History history = {};
    for (int i = 0; i < RUNS; i++)
        history.runs[i].outputs = SCENARIO_FILES;
    history.runs[1].wait_status = W_EXITCODE(2, 0);
    history.runs[3].wait_status = SIGKILL;
    history.runs[4].wait_status = UNKNOWN;
    history.runs[6].outputs = 0;
    history.runs[7].is_damaged = true;
    history.runs[9].found_outputs = SCENARIO_FILES;
    assert_string_equal(series_of(&history), "a-a--a--abaa");
}

TEST(a_step_counts_the_commits_before_it_that_have_no_run)
{
    History history = {};
    change_from(&history, STEP_AT - 2, (Scenario){.extra_s = {1, 1, 1, 1}});
    history.runs[STEP_AT - 2].is_damaged = true;
    history.runs[STEP_AT - 1].wait_status = SIGKILL;
    g_autoptr(Trend) trend = trend_of(&history);
    assert_int_equal(only_step(trend)->other_commits, 2);
}

TEST(an_old_commit_that_is_built_again_goes_beside_its_first_run)
{
    History history = {};
    change_from(&history, STEP_AT, (Scenario){.extra_s = {1, 1, 1, 1}});
    for (int i = 9; i < RUNS; i++)
        history.runs[i] = (PastRun){.commit = "2"};
    history.runs[9] = history.runs[8];
    history.runs[9].commit = "8";
    g_autoptr(Trend) trend = trend_of(&history);
    assert_int_equal(only_step(trend)->after, STEP_AT + 2);
}

static const char *baselines_of(History *history, size_t most)
{
    g_autoptr(Trend) trend = trend_of(history);
    g_autoptr(GPtrArray) runs = trend_baselines(trend, most);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (guint i = 0; i < runs->len; i++)
        g_string_append_printf(text, "%s ", ((TrendRun *)runs->pdata[i])->path);
    return g_intern_string(text->str);
}

TEST(baselines_are_the_like_runs_since_the_last_step)
{
    History history = {};
    change_from(&history, 6, (Scenario){.extra_s = {1, 1, 1, 1}});
    history.runs[9].scenario.cpu_model = "other";
    assert_string_equal(baselines_of(&history, 2), "8 10 ");
    assert_string_equal(baselines_of(&history, 9), "6 7 8 10 ");
    history.runs[11].scenario.cpu_model = "a third";
    assert_string_equal(baselines_of(&history, 9), "");
}

TEST(a_history_beyond_the_budget_is_read_only_in_part)
{
    History history = {.budget_runs = 2};
    g_autoptr(Trend) flat = trend_of(&history);
    assert_in_range(history.reads, 2, 4);
    const StageCurves *stage = &g_array_index(only_series(flat)->stages, StageCurves, 0);
    assert_near(stage->values[FIGURE_CPU][RUNS - 1], 8);

    change_from(&history, STEP_AT, (Scenario){.extra_s = {1, 1, 1, 1}});
    g_autoptr(Trend) trend = trend_of(&history);
    assert_int_equal(only_step(trend)->cause, CAUSE_WORK);
}

TEST(the_latest_figure_is_where_the_chart_ends)
{
    History history = {};
    g_autoptr(Trend) trend = trend_of(&history);
    double values[RUNS] = {50, 100, 100, 100, 100, 100, 100, 100, 100, 101, 100, 102};
    TrendCurve curve = {only_series(trend), values};
    assert_near(curve_first(curve), 100);
    assert_near(curve_latest(curve), 100);
    values[RUNS - 1] = 60;
    assert_near(curve_latest(curve), 60);
    g_autofree char *narrow = sparkline(curve, 3, false);
    assert_string_equal(narrow, "^^_");
}

TEST(a_small_chart_fits_its_width_and_marks_the_step)
{
    History history = {};
    change_from(&history, STEP_AT, (Scenario){.jobs = 2});
    g_autoptr(Trend) trend = trend_of(&history);
    g_autofree double *values = adjusted_values(only_series(trend), FIGURE_WALL);
    TrendCurve curve = {only_series(trend), values};
    g_autofree char *wide = sparkline(curve, 40, true), *narrow = sparkline(curve, 8, false);
    assert_string_equal(wide, "▁▁▁▁▁▁▁│█████");
    assert_string_equal(narrow, "____|^^^");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_has_the_cause_that_compare_gives),
        cmocka_unit_test(a_step_of_the_host_is_not_the_builds),
        cmocka_unit_test(time_queued_behind_other_programs_is_crowding_but_not_behind_its_own_jobs),
        cmocka_unit_test(a_step_in_memory_alone_is_one_of_memory),
        cmocka_unit_test(slower_cores_are_no_step_and_hide_none),
        cmocka_unit_test(a_heavier_header_is_named_though_the_probe_errs_by_as_much),
        cmocka_unit_test(a_new_kernel_with_quicker_page_faults_is_no_step),
        cmocka_unit_test(a_link_that_neither_faults_nor_totals_bear_out_is_no_step),
        cmocka_unit_test(a_little_more_at_each_commit_is_growth),
        cmocka_unit_test(other_hardware_and_other_projects_are_apart),
        cmocka_unit_test(options_that_alternate_are_apart_but_a_change_of_them_is_not),
        cmocka_unit_test(runners_and_checkouts_that_come_and_go_are_one_series),
        cmocka_unit_test(runs_that_did_not_build_everything_spoil_nothing),
        cmocka_unit_test(a_step_counts_the_commits_before_it_that_have_no_run),
        cmocka_unit_test(an_old_commit_that_is_built_again_goes_beside_its_first_run),
        cmocka_unit_test(baselines_are_the_like_runs_since_the_last_step),
        cmocka_unit_test(a_history_beyond_the_budget_is_read_only_in_part),
        cmocka_unit_test(the_latest_figure_is_where_the_chart_ends),
        cmocka_unit_test(a_small_chart_fits_its_width_and_marks_the_step),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

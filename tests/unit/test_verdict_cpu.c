/* Who had the cores: the build, its neighbours, a hypervisor or buildstat. */
#include "tests/unit/verdicts.h"

TEST(cpu_gives_way_to_serial_gradually)
{
    static const double CORES_AND_SHARE[][2] = {{1, 0}, {8.5, 0.5}, {15, 0.93}, {16, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(CORES_AND_SHARE); i++) {
        g_auto(SketchedBuild) build =
            steady("make", 16, (Conditions){.used = CORES_AND_SHARE[i][0]});
        build_analyse(&build);
        assert_share(&build, BOUND_CPU, CORES_AND_SHARE[i][1]);
        assert_share(&build, BOUND_SERIAL, 1 - CORES_AND_SHARE[i][1]);
    }
}

TEST(a_quota_is_judged_against_itself_on_a_large_busy_host)
{
    g_auto(SketchedBuild) build =
        steady("make", 64, (Conditions){.used = 0.5, .throttled = 1.5, .others = 30});
    build.recording->host.quota_millicpus = 500;
    build_analyse(&build);
    assert_share(&build, BOUND_CPU, 1);
    assert_explains(&build, "quota");
}

TEST(a_neighbour_that_uses_up_a_shared_quota_is_contention)
{
    g_auto(SketchedBuild) build = steady("make", 16, (Conditions){.used = 0.4, .throttled = 3});
    build.recording->host.quota_millicpus = 2000;
    for (size_t i = 0; i < build.recording->sample_count; i++)
        build.recording->samples[i].quota_cpu_ns = 2 * build.recording->samples[i].time_ns;
    build_analyse(&build);
    assert_share(&build, BOUND_CONTENTION, 0.8);
}

TEST(cpu_time_that_polling_counts_late_is_not_a_neighbours)
{
    g_auto(SketchedBuild) build = steady("make", 16, (Conditions){.used = 2, .queued = 3});
    build.recording->host.quota_millicpus = 2000;
    Sample *samples = build.recording->samples;
    for (size_t i = 0, count = build.recording->sample_count; i < count; i++) {
        samples[i].quota_cpu_ns = 2 * samples[i].time_ns;
        samples[i].cpu_ns = UNKNOWN;
        samples[i].process_cpu_ns = samples[MIN(i - i % 8, count / 2)].quota_cpu_ns;
        build.recording->run.reaped_cpu_ns = samples[i].quota_cpu_ns;
    }
    build_analyse(&build);
    assert_share(&build, BOUND_CONTENTION, 0);
}

TEST(cpu_time_that_is_counted_late_moves_back_to_where_it_fits)
{
    enum { ALL_CORES, BUSY_CORES, QUOTA, LIMIT_COUNT };
    static const double CORES[LIMIT_COUNT] = {4, 2 * 1.05, 1};
    for (int tightest = 0; tightest < LIMIT_COUNT; tightest++) {
        g_auto(SketchedBuild) build = steady("make", 4, (Conditions){.others = 2});
        build.recording->host.quota_millicpus = tightest == QUOTA ? 1000 : UNKNOWN;
        for (size_t i = 0; i < build.recording->sample_count; i++) {
            Sample *sample = &build.recording->samples[i];
            sample->cpu_ns = UNKNOWN;
            sample->quota_cpu_ns = sample->time_ns;
            sample->cores_busy_ns = tightest >= BUSY_CORES ? sample->cores_busy_ns : UNKNOWN;
        }
        /* Two seconds' worth is counted only at the end. */
        build.recording->run.reaped_cpu_ns = sketch_ns(2 * CORES[tightest]);
        build_analyse(&build);
        const Timeline *timeline = &build.profile->verdicts->timeline;
        for (const Slice *slice = timeline->slices; slice < timeline->slices + timeline->count;
             slice++) {
            double cores = slice->start_ns >= sketch_ns(8) ? CORES[tightest] : 0;
            assert_within(slice->cpu_ns / slice_ns(slice), cores, 0.001);
        }
    }
}

TEST(without_run_queue_times_a_queue_shows_in_pressure_or_in_running_threads)
{
    for (int has_pressure = 0; has_pressure < 2; has_pressure++) {
        g_auto(SketchedBuild) build = steady("make", 2, (Conditions){.used = 1, .others = 1});
        for (size_t i = 0; i < build.recording->sample_count; i++) {
            Sample *sample = &build.recording->samples[i];
            sample->cpu_wait_ns = UNKNOWN;
            sample->cpu_some_ns = has_pressure ? sample->time_ns : UNKNOWN;
            sample->running_threads = has_pressure ? 0 : 2;
        }
        build_analyse(&build);
        assert_share(&build, BOUND_CONTENTION, 0.5);
    }
}

TEST(steal_counts_once_whether_or_not_task_time_includes_it)
{
    for (int i = 0; i < 4; i++) {
        int jobs = i / 2 ? 4 : 1;
        bool included = i % 2;
        g_auto(SketchedBuild) build =
            steady("make", 4, (Conditions){.used = 0.6 * jobs, .steal = 0.4 * jobs});
        for (size_t s = 0; included && s < build.recording->sample_count; s++) {
            Sample *sample = &build.recording->samples[s];
            sample->process_cpu_ns = sample->cpu_ns += sample->cores_steal_ns;
        }
        build_analyse(&build);
        const Timeline *timeline = &build.profile->verdicts->timeline;
        assert_share(&build, BOUND_CONTENTION, 0.4);
        assert_share(&build, jobs > 1 ? BOUND_CPU : BOUND_SERIAL, 0.6);
        assert_near(timeline->lost.steal_ns, sketch_ns(4));
        assert_within(timeline->steal_in_cpu_ns, sketch_ns(included ? 4 * jobs : 0), 1e6);
    }
}

TEST(buildstat_itself_is_no_neighbour_and_not_the_builds_cpu)
{
    g_auto(SketchedBuild) build =
        steady("make", 1, (Conditions){.used = 0.2, .queued = 0.8, .others = 0.8});
    for (size_t i = 0; i < build.recording->sample_count; i++)
        build.recording->samples[i].recorder_cpu_ns = build.recording->samples[i].time_ns / 5 * 4;
    build_analyse(&build);
    assert_int_equal(build.profile->verdicts->whole.bound, BOUND_CPU);
    assert_share(&build, BOUND_CPU, 0.2);
    assert_within(build.profile->verdicts->whole.gains[BOUND_CONTENTION], 0, 0.02);
    assert_null(finding_of(build.profile, "cpu_neighbour"));
    assert_explains(&build, "buildstat's own");
}

TEST(a_large_quota_is_shown_without_an_exponent)
{
    g_auto(SketchedBuild) build = steady("make", 192, (Conditions){.used = 128, .throttled = 30});
    build.recording->host.quota_millicpus = 128'000;
    build.recording->run.reaped_cpu_ns = 128 * build.recording->run.wall_ns;
    build_analyse(&build);
    assert_explains(&build, "It used 128 of the 128 cores");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_gives_way_to_serial_gradually),
        cmocka_unit_test(a_quota_is_judged_against_itself_on_a_large_busy_host),
        cmocka_unit_test(a_neighbour_that_uses_up_a_shared_quota_is_contention),
        cmocka_unit_test(cpu_time_that_polling_counts_late_is_not_a_neighbours),
        cmocka_unit_test(cpu_time_that_is_counted_late_moves_back_to_where_it_fits),
        cmocka_unit_test(without_run_queue_times_a_queue_shows_in_pressure_or_in_running_threads),
        cmocka_unit_test(steal_counts_once_whether_or_not_task_time_includes_it),
        cmocka_unit_test(buildstat_itself_is_no_neighbour_and_not_the_builds_cpu),
        cmocka_unit_test(a_large_quota_is_shown_without_an_exponent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

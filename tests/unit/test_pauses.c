/* A pause is cut out of the recording before any analysis. */
#include "recording/read/join.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

static void add_pause(Recording *r, double start_s, double end_s)
{
    recording_append(r, TABLE_PAUSE, &(Pause){sketch_ns(start_s), sketch_ns(end_s)});
}

static void add_sample(Recording *r, double time_s, double cpu_s, double busy_s)
{
    Sample *sample = sketch_sample(r, time_s);
    sample->cpu_ns = sample->process_cpu_ns = sketch_ns(cpu_s);
    sample->cores_busy_ns = sketch_ns(busy_s);
    recording_append(r, TABLE_CORE_SAMPLE, &(CoreSample){sketch_ns(time_s), 0, sketch_ns(busy_s)});
}

/* A compile that keeps the one core busy for 4 s. It is paused from 2.5 s to 8.5 s, while a browser
 * takes the core. */
static Recording *paused_compile(bool recorder_stopped_too)
{
    Recording *r = sketch_new("make", 10, 1);
    sketch_process(r, (Sketch){0, 0, 10, 4, .command = "gcc -c a.c"});
    for (int time_s = 1; time_s <= 10; time_s++) {
        double paused_s = CLAMP(time_s - 2.5, 0, 6);
        if (!recorder_stopped_too || time_s < 3 || time_s > 8)
            add_sample(r, time_s, time_s - paused_s, time_s);
    }
    add_pause(r, 2.5, 5);
    add_pause(r, 5, 8.5);
    recording_append(r, TABLE_NEIGHBOUR,
                     &(Neighbour){sketch_ns(3), sketch_ns(8), "browser", sketch_ns(5), 0});
    return r;
}

TEST(a_paused_build_is_judged_by_the_time_that_it_ran)
{
    for (int recorder_stopped_too = 0; recorder_stopped_too <= 1; recorder_stopped_too++) {
        g_autoptr(Recording) r = paused_compile(recorder_stopped_too);
        g_autoptr(Profile) profile = profile_of(r);
        assert_int_equal(recording_elapsed_ns(r), sketch_ns(10));
        assert_int_equal(r->paused_ns, sketch_ns(6));
        assert_int_equal(invocation_of(profile, 1)->end_ns, sketch_ns(4));
        assert_int_equal(invocation_of(profile, 1)->weighted_ns, sketch_ns(4));
        assert_near(profile->verdicts->whole.shares[BOUND_CPU], 1);
        assert_int_equal(r->neighbour_count, 0);
        assert_int_equal(r->samples[r->sample_count - 1].cores_busy_ns, sketch_ns(4));
        assert_int_equal(r->core_samples[r->core_sample_count - 1].busy_ns, sketch_ns(4));
    }
}

TEST(joined_steps_add_up_their_pauses)
{
    Recording *steps[] = {paused_compile(false), paused_compile(false)};
    sketch_finish(steps[0]);
    sketch_finish(steps[1]);
    g_autoptr(Recording) twice = recording_join(steps, 2, nullptr);
    assert_int_equal(twice->run.wall_ns, sketch_ns(8));
    assert_int_equal(twice->paused_ns, sketch_ns(12));
}

TEST(a_peak_and_a_kill_during_a_pause_are_kept)
{
    g_autoptr(Recording) r = paused_compile(false);
    r->samples[4].memory_bytes = GIB;
    for (size_t i = 0; i < r->sample_count; i++)
        r->samples[i].oom_kills = i >= 5;
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->stages->peak_memory_bytes, GIB);
    assert_int_equal(r->samples[r->sample_count - 1].oom_kills, 1);
}

TEST(any_pauses_leave_a_consistent_recording)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        g_autoptr(Recording) r = sketch_new("make -j2", 20, 2);
        for (int i = 0; i < 20; i++) {
            sketch_run(r, 0, i, i + g_rand_double_range(random, 0, 3), ".", "gcc -c a.c");
            add_sample(r, i + 1, i, 2 * i);
            if (i == round % 20 || g_rand_int_range(random, 0, 5) == 0)
                add_pause(r, i * g_rand_double_range(random, 0.5, 1), i + 2);
        }
        g_autoptr(Profile) profile = profile_of(r);
        assert_true(r->paused_ns > 0);
        assert_int_equal(recording_elapsed_ns(r), sketch_ns(20));
        for (size_t i = 0; i < r->process_count; i++)
            assert_in_range(r->processes[i].end_ns, r->processes[i].start_ns, r->run.wall_ns);
        for (size_t i = 1; i < r->sample_count; i++) {
            assert_in_range(r->samples[i].time_ns, r->samples[i - 1].time_ns, r->run.wall_ns);
            assert_true(r->samples[i].cores_busy_ns >= r->samples[i - 1].cores_busy_ns);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_paused_build_is_judged_by_the_time_that_it_ran),
        cmocka_unit_test(joined_steps_add_up_their_pauses),
        cmocka_unit_test(a_peak_and_a_kill_during_a_pause_are_kept),
        cmocka_unit_test(any_pauses_leave_a_consistent_recording),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#include "base/clock.h"
#include "collectors/ptrace/load.h"
#include "tests/unit/unit.h"

/* As shares of the wall time. */
typedef struct {
    double serving, cpu, queued;
    int waiting;
    int running; /* cores of the build */
} Pace;

typedef struct {
    TracerLoad load;
    int64_t now_ns;
    ThreadTimes times;
} Timeline;

constexpr Pace SATURATED = {.serving = 0.9, .cpu = 0.95, .waiting = 40, .running = 60};
constexpr Pace QUIET = {.serving = 0.1, .cpu = 0.1};

/* One stop in each millisecond. Returns the last decision. */
static Shedding run(Timeline *timeline, double seconds, Pace pace)
{
    Shedding shedding = SHED_NOTHING;
    for (int i = 0; i < (int)(seconds * 1000); i++) {
        int64_t now_ns = timeline->now_ns += NS_PER_MS;
        timeline->times.cpu_ns += (int64_t)(pace.cpu * NS_PER_MS);
        timeline->times.queued_ns += (int64_t)(pace.queued * NS_PER_MS);
        timeline->load.ended_cpu_ns += pace.running * NS_PER_MS;
        if (load_note_stop(&timeline->load, now_ns - (int64_t)(pace.serving * NS_PER_MS), now_ns))
            shedding = load_end_window(&timeline->load, now_ns, timeline->times, pace.waiting);
    }
    return shedding;
}

TEST(a_saturated_tracer_sheds_more_at_each_step)
{
    Timeline timeline = {};
    assert_int_equal(run(&timeline, 0.9, SATURATED), SHED_NOTHING);
    assert_int_equal(run(&timeline, 0.4, SATURATED), SHED_DETAIL);
    assert_int_equal(run(&timeline, 0.5, SATURATED), SHED_JOBS);
    assert_int_equal(run(&timeline, 60, SATURATED), SHED_ALL);
}

TEST(detail_comes_back_once_the_load_has_passed)
{
    Timeline timeline = {};
    run(&timeline, 60, SATURATED);
    assert_int_equal(run(&timeline, 15, QUIET), SHED_JOBS);
    assert_int_equal(run(&timeline, 20, QUIET), SHED_NOTHING);
    assert_int_equal(timeline.load.most_shed, SHED_ALL);
}

TEST(rare_bursts_shed_nothing)
{
    Timeline timeline = {};
    for (int i = 0; i < 20; i++) {
        run(&timeline, 0.8, SATURATED);
        run(&timeline, 20, QUIET);
    }
    assert_int_equal(timeline.load.most_shed, SHED_NOTHING);
}

TEST(a_tracer_that_sleeps_on_files_is_saturated_too)
{
    assert_int_equal(run(&(Timeline){}, 5, (Pace){.serving = 0.8, .cpu = 0.01}), SHED_ALL);
    Pace crowded = {.serving = 0.95, .cpu = 0.05, .queued = 0.55};
    assert_int_equal(run(&(Timeline){}, 5, crowded), SHED_ALL);
}

TEST(a_tracer_that_shares_full_cores_sheds_nothing)
{
    Pace crowded = {.serving = 0.9, .cpu = 0.6, .queued = 0.35, .waiting = 10};
    assert_int_equal(run(&(Timeline){}, 60, crowded), SHED_NOTHING);
}

TEST(a_busy_tracer_that_hardly_slows_a_wide_build_sheds_nothing)
{
    Pace wide = {.serving = 0.7, .cpu = 0.8, .waiting = 2, .running = 48};
    assert_int_equal(run(&(Timeline){}, 60, wide), SHED_NOTHING);
}

TEST(one_long_pause_sheds_nothing)
{
    TracerLoad load = {};
    assert_true(load_note_stop(&load, 0, 60 * NS_PER_S));
    assert_int_equal(load_end_window(&load, 60 * NS_PER_S, (ThreadTimes){}, 5), SHED_NOTHING);
}

TEST(those_in_the_queue_wait_as_well_as_the_one_that_is_served)
{
    Timeline timeline = {};
    run(&timeline, 2, (Pace){.serving = 0.25, .cpu = 0.25, .waiting = 3});
    assert_int_equal(timeline.load.stopped_ns, 2 * NS_PER_S);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saturated_tracer_sheds_more_at_each_step),
        cmocka_unit_test(detail_comes_back_once_the_load_has_passed),
        cmocka_unit_test(rare_bursts_shed_nothing),
        cmocka_unit_test(a_tracer_that_sleeps_on_files_is_saturated_too),
        cmocka_unit_test(a_tracer_that_shares_full_cores_sheds_nothing),
        cmocka_unit_test(a_busy_tracer_that_hardly_slows_a_wide_build_sheds_nothing),
        cmocka_unit_test(one_long_pause_sheds_nothing),
        cmocka_unit_test(those_in_the_queue_wait_as_well_as_the_one_that_is_served),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

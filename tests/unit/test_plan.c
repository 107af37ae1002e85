/* What the governor expects of a job, going by hand-built recordings. */
#include "report/analysis/plan/past_jobs.h"

#include <signal.h>

#include "base/clock.h"
#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

static JobKeys keys_in(const char *top, const char *command)
{
    g_auto(GStrv) argv = nullptr;
    assert_true(g_shell_parse_argv(command, nullptr, &argv, nullptr));
    return job_keys(argv, top, top);
}

static PlannedJob planned(const Plan *plan, const char *command)
{
    return plan_look_up(plan, keys_in("/src", command));
}

static double peak_mib(const Plan *plan, const char *command)
{
    return (double)planned(plan, command).figures.peak_bytes / MIB;
}

static int64_t add(Recording *recording, int64_t parent, double start_s, double end_s,
                   int64_t own_mib, const char *command)
{
    int64_t id = sketch_process(recording,
                                (Sketch){parent, start_s, end_s, own_mib > 0 ? end_s - start_s : 0,
                                         command, .peak_rss_bytes = (own_mib + 30) * MIB});
    recording->processes[id].usage.file_rss_bytes = 30 * MIB;
    return id;
}

static void learn(Plan *plan, Recording *recording)
{
    sketch_finish(recording);
    plan_add_recording(plan, recording);
    recording_free(recording);
}

TEST(a_job_is_known_in_another_checkout_and_under_other_flags)
{
    JobKeys keys = keys_in("/src", "sh -c 'cd /src && gcc -I/src/inc -c /src/lib/a.c -o a.o'");
    JobKeys moved = keys_in("/ci/x", "sh -c 'cd /ci/x && gcc -I/ci/x/inc -c /ci/x/lib/a.c -o a.o'");
    JobKeys tuned = keys_in("/src", "gcc -O3 -c lib/a.c -o /tmp/ccA8fj2k.o");
    JobKeys other = keys_in("/src", "gcc -O3 -c app/a.c -o /tmp/ccA8fj2k.o");
    assert_int_equal(keys.command, moved.command);
    assert_int_not_equal(keys.command, tuned.command);
    assert_int_equal(keys.files, tuned.files);
    assert_int_not_equal(tuned.files, other.files);
    assert_int_equal(keys.kin, other.kin);
    assert_int_not_equal(keys.kin, keys_in("/src", "gcc a.o -o a").kin);
    assert_int_equal(keys_in("/src", "./gen /tmp/tmp.Xk3Fq9 400").files,
                     keys_in("/src", "./gen /tmp/tmp.b7TTzp 400").files);
    assert_int_not_equal(keys_in("/src", "./gen 400").files, keys_in("/src", "./gen 20").files);
}

TEST(a_shell_is_expected_to_need_what_it_runs_at_once)
{
    Recording *recording = sketch_new("make -j2", 4, 2);
    int64_t shell = add(recording, 0, 0, 4, 0, "sh -c 'a | b; c'");
    add(recording, shell, 0, 1, 200, "a");
    add(recording, shell, 0, 1, 120, "b");
    add(recording, shell, 2, 4, 250, "c");
    g_autoptr(Plan) plan = plan_new();
    learn(plan, recording);
    PlannedJob job = planned(plan, "sh -c 'a | b; c'");
    assert_true(job.figures.is_sure && !job.is_driver);
    assert_near(peak_mib(plan, "sh -c 'a | b; c'"), 325);
    assert_near(job.figures.cores, 1);
}

TEST(waits_for_the_governor_and_for_a_core_are_no_part_of_a_length)
{
    Recording *recording = sketch_new("make -j8", 10, 2);
    int64_t id = add(recording, 0, 0, 10, 100, "cc -c a.c");
    recording->processes[id].usage.cpu_ns = sketch_ns(1);
    recording->processes[id].usage.cpu_wait_ns = sketch_ns(2);
    recording_append(recording, TABLE_HOLD, &(Hold){id, 0, sketch_ns(6), false});
    g_autoptr(Plan) plan = plan_new();
    learn(plan, recording);
    Expectation figures = planned(plan, "cc -c a.c").figures;
    assert_near(seconds_from_ns(figures.length_ns), 2);
    assert_near(figures.cores, 0.5);
}

/* A compiler of 400 MiB beneath a shell. It is paused for 5 s, and runs for 10 s. `mib` is what it
 * had after each 2 s of those, or 0 for no sample. */
static Expectation sampled_compile(const int mib[static 4])
{
    Recording *recording = sketch_new("make -j2", 16, 2);
    int64_t shell = add(recording, 0, 0, 16, 0, "sh -c 'big; small'");
    int64_t id = add(recording, shell, 0, 15, 400, "big");
    add(recording, shell, 15, 16, 20, "small");
    recording_append(recording, TABLE_HOLD, &(Hold){id, sketch_ns(3), sketch_ns(8), true});
    for (int i = 0; i < 4; i++) {
        MemorySample sample = {sketch_ns(2 * (i + 1) + (i > 0 ? 5 : 0)), id, .bytes = mib[i] * MIB};
        if (mib[i] > 0)
            recording_append(recording, TABLE_MEMORY_SAMPLE, &sample);
    }
    g_autoptr(Plan) plan = plan_new();
    learn(plan, recording);
    return planned(plan, "sh -c 'big; small'").figures;
}

TEST(a_job_is_expected_to_grow_along_a_line_above_its_samples)
{
    Expectation steady = sampled_compile((int[]){100, 200, 300, 400});
    assert_near(seconds_from_ns(steady.ramp_ns), 8);
    assert_near((double)steady.growth_bytes / MIB, 400 - 20);
    Expectation early = sampled_compile((int[]){250, 260, 300, 400});
    assert_near(seconds_from_ns(early.ramp_ns), 8);
    assert_near((double)early.growth_bytes / MIB, 200);
    assert_int_equal(sampled_compile((int[]){0, 400, 0, 0}).growth_bytes, 0);
    assert_int_equal(sampled_compile((int[]){0, 0, 0, 0}).growth_bytes, 0);
}

TEST(a_chain_runs_through_the_jobs_that_need_a_file)
{
    Recording *recording = sketch_new("make -j2", 7, 2);
    add(recording, 0, 0, 1, 50, "cc -c a.c -o a.o");
    add(recording, 0, 0, 3, 50, "cc -c b.c -o b.o");
    add(recording, 0, 1, 7, 50, "cc a.o -o a");
    g_autoptr(Plan) plan = plan_new();
    learn(plan, recording);
    assert_near(seconds_from_ns(planned(plan, "cc -c a.c -o a.o").figures.chain_ns), 7);
    assert_near(seconds_from_ns(planned(plan, "cc -c b.c -o b.o").figures.chain_ns), 3);
}

TEST(a_script_that_ran_jobs_is_a_driver)
{
    Recording *recording = sketch_new("make -j2", 2, 2);
    add(recording, add(recording, 0, 0, 2, 0, "sh sub.sh"), 0, 1, 1, "make -C sub");
    int64_t pool = add(recording, 0, 0, 2, 0, "python3 pool.py");
    for (int i = 0; i < 3; i++)
        add(recording, pool, 0, 1, 50, "./work");
    g_autoptr(Plan) plan = plan_new();
    learn(plan, recording);
    assert_true(planned(plan, "sh sub.sh").is_driver);
    assert_true(planned(plan, "python3 pool.py").is_driver);
    assert_false(planned(plan, "./work").is_driver);
}

static Recording *build_of_one(int64_t mib, int wait_status)
{
    Recording *recording = sketch_new("make", 1, 2);
    int64_t id = add(recording, 0, 0, 1, mib, "cc -c a.c");
    recording->processes[id].wait_status = wait_status;
    return recording;
}

TEST(a_killed_job_is_larger_than_it_got_and_the_latest_whole_run_counts)
{
    g_autoptr(Plan) plan = plan_new();
    learn(plan, build_of_one(200, SIGKILL));
    assert_false(planned(plan, "cc -c a.c").figures.is_sure);
    assert_near(peak_mib(plan, "cc -c a.c"), 400);
    learn(plan, build_of_one(320, 0));
    learn(plan, build_of_one(640, 0));
    assert_true(planned(plan, "cc -c a.c").figures.is_sure);
    assert_near(peak_mib(plan, "cc -c a.c"), 325);
}

TEST(a_new_job_is_guessed_from_its_kin)
{
    g_autoptr(Plan) plan = plan_new();
    learn(plan, build_of_one(100, 0));
    assert_false(planned(plan, "cc -c new.c").figures.is_sure);
    assert_near(peak_mib(plan, "cc -c new.c"), 100);
    assert_int_equal(planned(plan, "rustc new.rs").figures.peak_bytes, 0);
    for (int i = 0; i < 2; i++)
        plan_learn(plan, keys_in("/src", "cc -c b.c"),
                   (Expectation){.peak_bytes = 300 * MIB, .cores = 1.6});
    assert_near(peak_mib(plan, "cc -c new.c"), 300);
    assert_true(planned(plan, "cc -c new.c").figures.cores == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_is_known_in_another_checkout_and_under_other_flags),
        cmocka_unit_test(a_shell_is_expected_to_need_what_it_runs_at_once),
        cmocka_unit_test(waits_for_the_governor_and_for_a_core_are_no_part_of_a_length),
        cmocka_unit_test(a_job_is_expected_to_grow_along_a_line_above_its_samples),
        cmocka_unit_test(a_chain_runs_through_the_jobs_that_need_a_file),
        cmocka_unit_test(a_script_that_ran_jobs_is_a_driver),
        cmocka_unit_test(a_killed_job_is_larger_than_it_got_and_the_latest_whole_run_counts),
        cmocka_unit_test(a_new_job_is_guessed_from_its_kin),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

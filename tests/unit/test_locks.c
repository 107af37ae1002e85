/* Jobs that take turns at a lock or a server: the verdict, the replay and the remedy. */
#include "tests/unit/advice.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

TEST(a_lock_on_the_command_line_shows_at_any_j)
{
    for (int jobs = 1; jobs <= 4; jobs *= 2) {
        g_autofree char *make = g_strdup_printf("make -j%d", jobs);
        g_auto(SketchedBuild) build = {.recording = sketch_new(make, 4, 2)};
        for (int i = 0; i < 4; i++) {
            int64_t flock = build_idler(&build, 0, MAX(i - jobs + 1, 0), i + 1, "flock -w 9 L gcc");
            build_job(&build, flock, i, i + 1, "gcc -c f%d.c", i);
        }
        conditions_until(build.recording, 4, (Conditions){.used = 1});
        assert_cause(&build, SERIAL_LOCK, "took turns at the lock L");
        assert_within(predict_s(&build, (Machine){.cpus = 8, .slots = 8}), 4, 0.02);
        assert_within(predict_s(&build, (Machine){.slots = 1}), 4, 0.02);
        assert_null(build_remedy(&build, REMEDY_SLOTS));
        assert_within(build_remedy(&build, REMEDY_LIMIT)->prediction.wall_s, 2, 0.02);
    }
}

TEST(only_an_exclusive_lock_is_read_from_a_command)
{
    static const char *const CASES[][2] = {
        {"flock L gcc", "L"},           {"/bin/flock -xw 5 -E 3 L -c x", "L"},
        {"flock --timeout 5 L x", "L"}, {"flock -s L gcc", nullptr},
        {"flock -n L gcc", nullptr},    {"flock 9", "9"},
        {"flock -w", nullptr},          {"nice L gcc", nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(GStrv) argv = g_strsplit(CASES[i][0], " ", -1);
        char *const *operands = command_lock_operands(argv);
        if (g_strcmp0(operands != nullptr ? *operands : nullptr, CASES[i][1]) != 0)
            fail_msg("%s", CASES[i][0]);
    }
}

TEST(a_lock_on_a_descriptor_holds_for_the_jobs_that_the_samples_missed)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 6, 2)};
    for (int i = 0; i < 6; i++) {
        int64_t shell = build_idler(&build, 0, i, i + 1, "sh -c '(flock 9; gcc) 9>L'");
        build_idler(&build, shell, i, i + 0.001, "flock 9");
        build_job(&build, shell, i + 0.001, i + 1, "gcc -c f%d.c", i);
        if (i % 3 == 1)
            build_wait(&build, shell, i + 0.4, i + 0.6, WAIT_LOCK_HELD, UNKNOWN);
    }
    conditions_until(build.recording, 6, (Conditions){.used = 1});
    assert_cause(&build, SERIAL_LOCK, "took turns at a file lock");
    assert_within(predict_s(&build, (Machine){.slots = 2}), 6, 0.02);
}

/* Each job computes for a second, and then for another under the lock. */
TEST(only_the_locked_part_of_a_job_takes_turns)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j4", 5, 4)};
    for (int i = 0; i < 4; i++)
        sketch_process(build.recording, (Sketch){0, 0, 2 + i, 2, .command = "tool"});
    for (int i = 0; i < 4; i++) {
        for (int waiter = i + 1; waiter < 4; waiter++)
            build_wait(&build, 1 + waiter, 1 + i, 2 + i, WAIT_LOCK, 1 + i);
        build_wait(&build, 1 + i, 1 + i, 2 + i, WAIT_LOCK_HELD, UNKNOWN);
    }
    build_analyse(&build);
    assert_within(predict_s(&build, (Machine){.slots = 1}), 8, 0.02);
    assert_within(predict_s(&build, (Machine){.cpus = 8, .slots = 8}), 5, 0.02);
    assert_best_remedy(&build, "jobs that do not share a file lock", 2);
}

TEST(a_wait_for_a_server_in_the_build_does_not_shrink_with_j)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("sh -c 'serve & make -j2'", 4, 2)};
    int64_t server = build_idler(&build, 0, 0, 4, "serve");
    int64_t make = build_idler(&build, 0, 0, 4, "make -j2");
    for (int i = 0; i < 8; i++) {
        double start_s = floor(i / 2.0);
        build_wait(&build, build_idler(&build, make, start_s, start_s + 1, "ask"), start_s,
                   start_s + 1, WAIT_SOCKET, server);
    }
    build_analyse(&build);
    assert_within(predict_s(&build, (Machine){.slots = 8}), 4, 0.02);
    assert_null(build_remedy(&build, REMEDY_SLOTS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lock_on_the_command_line_shows_at_any_j),
        cmocka_unit_test(only_an_exclusive_lock_is_read_from_a_command),
        cmocka_unit_test(a_lock_on_a_descriptor_holds_for_the_jobs_that_the_samples_missed),
        cmocka_unit_test(only_the_locked_part_of_a_job_takes_turns),
        cmocka_unit_test(a_wait_for_a_server_in_the_build_does_not_shrink_with_j),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

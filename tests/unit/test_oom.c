/* Builds that ran out of memory. */
#include <signal.h>
#include <string.h>

#include "report/analysis/predict/remedies.h"
#include "report/analysis/stages/steps.h"
#include "report/analysis/verdict/oom.h"
#include "report/format/verdict_text.h"
#include "tests/unit/builds.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

#define LIMIT_BYTES (300 * MIB)

/* The text of the finding, or "". */
static const char *finding(const Profile *profile, const char *id)
{
    for (guint i = 0; i < profile->findings->len; i++) {
        if (strcmp(g_array_index(profile->findings, Finding, i).id, id) == 0)
            return g_array_index(profile->findings, Finding, i).text;
    }
    return "";
}

static void assert_says(const char *text, const char *phrase)
{
    if (strstr(text, phrase) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", text, phrase);
}

static SketchedBuild limited(const char *command, double wall_s)
{
    SketchedBuild build = {sketch_new(command, wall_s, 4), NULL};
    build.recording->host.memory_bytes = LIMIT_BYTES;
    return build;
}

/* make -j4 loses the first of its compiles at one second. Then `next` runs for twenty. */
static SketchedBuild killed_and_then(const char *next, const char *stem)
{
    SketchedBuild build = limited("sh ci.sh", 23);
    int64_t first = build_idler(&build, 0, 0, 2, "make -j4");
    build.recording->processes[first].wait_status = 2 << 8;
    for (int i = 0; i < 4; i++)
        build_job(&build, first, 0, i == 0 ? 1 : 2, "gcc -c a%d.c", i);
    build.recording->processes[first + 1].wait_status = SIGKILL;
    build.recording->processes[first + 1].usage.peak_rss_bytes = 120 * MIB;
    build_idler(&build, 0, 2, 3, "make clean");
    int64_t second = build_idler(&build, 0, 3, 23, next);
    for (int i = 0; i < 10; i++)
        build_job(&build, second, 3 + 2 * i, 5 + 2 * i, "gcc -c %s%d.c", stem, 9 - i);
    conditions_until(build.recording, 1, (Conditions){.used = 4, .memory_bytes = 290 * MIB})
        ->oom_kills = 1;
    conditions_until(build.recording, 2, (Conditions){.used = 3});
    conditions_until(build.recording, 23, (Conditions){.used = 1});
    return build;
}

static void assert_no_higher_j(const Profile *profile)
{
    assert_string_equal(finding(profile, "jobs_too_low"), "");
    g_autofree char *evidence = verdict_evidence(profile);
    assert_null(strstr(evidence, "higher -j"));
    Remedies remedies = remedies_find(profile);
    for (size_t i = 0; i < remedies.count; i++)
        assert_true(remedies.items[i].kind != REMEDY_JOBS ||
                    remedies.items[i].prediction.machine.jobs < job_graph_slots(profile->jobs));
}

TEST(a_retry_after_a_kill_is_bound_by_memory_with_or_without_exit_statuses)
{
    for (int sampled = 0; sampled < 2; sampled++) {
        g_auto(SketchedBuild) build = killed_and_then("make -j1", "a");
        for (size_t i = 1; sampled && i < build.recording->process_count; i++)
            build.recording->processes[i].wait_status = UNKNOWN;
        conditions_without_cgroups(build.recording);
        build_analyse(&build);
        assert_near(build.profile->verdict.shares[BOUND_MEMORY], 1);
        assert_int_equal(build.profile->timeline.oom_victim_count, 1);
        assert_says(finding(build.profile, "oom_kill"), "gcc a0.c");
        assert_says(finding(build.profile, "jobs_too_high"), "4 jobs at once");
        assert_no_higher_j(build.profile);
    }
}

TEST(other_work_after_a_kill_keeps_its_verdict_but_is_not_told_to_raise_j)
{
    g_auto(SketchedBuild) build = killed_and_then("make -j1 check", "test");
    build_analyse(&build);
    assert_int_equal(build.profile->verdict.bound, BOUND_SERIAL);
    assert_no_higher_j(build.profile);
}

TEST(a_kill_that_others_share_is_not_pinned_on_a_small_build)
{
    g_auto(SketchedBuild) build = limited("make", 4);
    int64_t compile = build_job(&build, 0, 0, 2, "gcc -c a.c");
    build.recording->processes[compile].wait_status = UNKNOWN;
    conditions_until(build.recording, 2, (Conditions){.used = 1, .memory_bytes = 20 * MIB})
        ->oom_kills = 1;
    conditions_until(build.recording, 4, (Conditions){.used = 1});
    conditions_without_cgroups(build.recording);
    build_analyse(&build);
    assert_false(ran_out_of_memory(build.profile));
}

/* Its last two samples are a quarter of a second apart, in a cgroup that is full of cache. */
static SketchedBuild cut_short(int64_t before_mib, int64_t last_mib, bool has_headroom)
{
    SketchedBuild build = limited("make -j4", 10);
    build.recording->run.wait_status = build.recording->processes[0].wait_status = UNKNOWN;
    for (int last = 0; last < 2; last++) {
        int64_t bytes = (last ? last_mib : before_mib) * MIB;
        Sample *sample = conditions_until(build.recording, last ? 10 : 9.75,
                                          (Conditions){.used = 4, .memory_bytes = bytes});
        sample->limited_memory_bytes = LIMIT_BYTES;
        sample->memory_limit_hits = 1000;
        if (has_headroom) {
            sample->headroom_bytes = LIMIT_BYTES - bytes;
            sample->memory_bytes = 10 * MIB;
        }
    }
    return build;
}

TEST(a_recording_cut_short_blames_memory_only_at_its_limit)
{
    static const int64_t CASES[][3] = {
        {280, 280, true}, {20, 200, true}, {200, 200, false}, {280, 200, false}, {20, 100, false}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(CASES); i++) {
        const int64_t *row = CASES[i / 2];
        g_auto(SketchedBuild) build = cut_short(row[0], row[1], i % 2);
        build_analyse(&build);
        assert_int_equal(build.profile->verdict.bound, row[2] ? BOUND_MEMORY : BOUND_CPU);
        assert_int_equal(build.profile->timeline.confidence, CONFIDENCE_MEDIUM);
        g_autofree char *headline = verdict_headline(build.profile);
        assert_says(headline, row[2] ? "memory was at its limit" : "CPU-bound");
    }
}

TEST(a_build_that_runs_on_at_its_limit_has_not_died)
{
    g_auto(SketchedBuild) build = cut_short(290, 290, true);
    build.recording->running = true;
    build_analyse(&build);
    assert_int_equal(build.profile->verdict.bound, BOUND_CPU);
}

static void add_step(Steps *steps, SketchedBuild build, int64_t wait_status)
{
    build.recording->run.wait_status = wait_status;
    build_analyse(&build);
    steps_add(steps, build.recording, build.profile);
}

TEST(steps_that_were_killed_are_together_as_each_is_alone)
{
    g_autoptr(Steps) steps = steps_new();
    add_step(steps, build_flat(400, 4, 4), 0);
    for (int i = 0; i < 2; i++)
        add_step(steps, killed_and_then("make -j1 check", "test"), 2 << 8);
    const Profile *whole = steps_join(steps, NULL);
    g_autofree char *headline = verdict_headline(whole), *evidence = verdict_evidence(whole);
    assert_says(headline, "the OOM killer cut the build short");
    assert_says(evidence, "did not fit in 300 MiB, and the kernel killed 2 of");
    assert_int_equal(whole->timeline.confidence, CONFIDENCE_HIGH);
}

TEST(a_kill_that_one_step_survived_is_not_why_another_failed)
{
    g_autoptr(Steps) steps = steps_new();
    add_step(steps, killed_and_then("make -j1", "a"), 0);
    add_step(steps, build_flat(400, 4, 4), 2 << 8);
    const Profile *whole = steps_join(steps, NULL);
    assert_int_equal(whole->timeline.oom, OOM_SURVIVED);
    assert_int_equal(whole->verdict.bound, BOUND_CPU);
}

TEST(a_process_too_short_to_be_sampled_is_named_at_the_peak)
{
    /* Alone it is known by its own peak, and beside its twin by its cgroup's count. */
    for (int count = 1; count <= 2; count++) {
        g_auto(SketchedBuild) build = limited("make", 10);
        recording_append(build.recording, TABLE_MEMORY_SAMPLE, &(MemorySample){0, 0, 2 * MIB, 0});
        build_job(&build, 0, 1, 1.1, "ld -o earlier a.o");
        for (int i = 0; i < count; i++) {
            int64_t link = build_job(&build, 0, 4.95, 5.05, "ld -o big%d a.o", i);
            build.recording->processes[link].usage.peak_rss_bytes = 280 * MIB / count;
        }
        conditions_until(build.recording, 5, (Conditions){.used = 1})->memory_bytes =
            count > 1 ? 282 * MIB : 2 * MIB;
        conditions_until(build.recording, 10, (Conditions){.used = 1});
        build_analyse(&build);
        assert_says(finding(build.profile, "memory_peak"),
                    count > 1 ? "with ld big0 (140 MiB), ld big1 (140 MiB) and make"
                              : "with ld big0 (280 MiB) and make");
    }
}

TEST(the_tmpfs_that_grew_as_much_as_the_builds_files_is_named_and_j_is_not_blamed)
{
    g_auto(SketchedBuild) build = cut_short(200, 280, true);
    for (int i = 0; i < 4; i++) {
        int64_t copy = build_job(&build, 0, 0, 10, "cp a%d /tmp", i);
        build.recording->processes[copy].usage.peak_rss_bytes = MIB;
    }
    Sample *last = &build.recording->samples[build.recording->sample_count - 1];
    last->memory_bytes = 280 * MIB;
    last->tmpfs_bytes = 270 * MIB;
    recording_append(build.recording, TABLE_TMPFS_SAMPLE, &(TmpfsSample){1, "/run", GIB});
    recording_append(build.recording, TABLE_TMPFS_SAMPLE, &(TmpfsSample){2, "/tmp", 260 * MIB});
    build_analyse(&build);
    assert_says(finding(build.profile, "memory_peak"), "with files in /tmp (270 MiB)");
    assert_string_equal(finding(build.profile, "jobs_too_high"), "");
    assert_int_equal(remedies_find(build.profile).count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_retry_after_a_kill_is_bound_by_memory_with_or_without_exit_statuses),
        cmocka_unit_test(other_work_after_a_kill_keeps_its_verdict_but_is_not_told_to_raise_j),
        cmocka_unit_test(a_kill_that_others_share_is_not_pinned_on_a_small_build),
        cmocka_unit_test(a_recording_cut_short_blames_memory_only_at_its_limit),
        cmocka_unit_test(a_build_that_runs_on_at_its_limit_has_not_died),
        cmocka_unit_test(steps_that_were_killed_are_together_as_each_is_alone),
        cmocka_unit_test(a_kill_that_one_step_survived_is_not_why_another_failed),
        cmocka_unit_test(a_process_too_short_to_be_sampled_is_named_at_the_peak),
        cmocka_unit_test(
            the_tmpfs_that_grew_as_much_as_the_builds_files_is_named_and_j_is_not_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Builds that ran out of memory. */
#include <signal.h>
#include <string.h>

#include "recording/read/join.h"
#include "report/analysis/predict/remedies.h"
#include "report/format/findings.h"
#include "report/format/forecast.h"
#include "report/format/verdict_text.h"
#include "tests/unit/builds.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

constexpr int64_t LIMIT_BYTES = 300 * MIB;

/* The text of the finding, or "". It lasts until the next call. */
static const char *finding(const Profile *profile, const char *id)
{
    static char *text;
    g_free(text);
    text = finding_of(profile, id) != nullptr ? finding_text(finding_of(profile, id), false)
                                              : g_strdup("");
    return text;
}

static SketchedBuild limited(const char *command, double wall_s)
{
    SketchedBuild build = {sketch_new(command, wall_s, 4), nullptr};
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
    Remedies remedies = remedies_find(profile, false);
    for (size_t i = 0; i < remedies.count; i++)
        assert_true(remedies.items[i].kind != REMEDY_SLOTS ||
                    remedies.items[i].prediction.machine.slots < graph_slots(profile->graph));
}

TEST(a_retry_after_a_kill_is_bound_by_memory_with_or_without_exit_statuses)
{
    for (int sampled = 0; sampled < 2; sampled++) {
        g_auto(SketchedBuild) build = killed_and_then("make -j1", "a");
        for (size_t i = 1; sampled && i < build.recording->process_count; i++)
            build.recording->processes[i].wait_status = UNKNOWN;
        conditions_without_cgroups(build.recording);
        build_analyse(&build);
        assert_near(build.profile->verdicts->whole.shares[BOUND_MEMORY], 1);
        assert_int_equal(build.profile->verdicts->victims->len, 1);
        assert_contains(finding(build.profile, "oom_kill"), "gcc a0.c");
        assert_contains(finding(build.profile, "jobs_too_high"), "4 jobs at once");
        assert_no_higher_j(build.profile);
    }
}

TEST(other_work_after_a_kill_keeps_its_verdict_but_is_not_told_to_raise_j)
{
    g_auto(SketchedBuild) build = killed_and_then("make -j1 check", "test");
    build_analyse(&build);
    assert_int_equal(build.profile->verdicts->whole.bound, BOUND_SERIAL);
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
    assert_false(ran_out_of_memory(build.profile->verdicts));
}

static int64_t killed_job(SketchedBuild *build, int64_t parent, double start_s, double end_s,
                          const char *command, int64_t mib)
{
    int64_t job = build_job(build, parent, start_s, end_s, "%s", command);
    build->recording->processes[job].wait_status = SIGKILL;
    build->recording->processes[job].usage.peak_rss_bytes = mib * MIB;
    return job;
}

/* One core is busy throughout, and the count rises in the tick that ends at one second. */
static void count_kills(SketchedBuild *build, int64_t kills, double end_s)
{
    conditions_until(build->recording, 1, (Conditions){.used = 1})->oom_kills = kills;
    conditions_until(build->recording, end_s, (Conditions){.used = 1});
}

TEST(a_sigkill_is_the_oom_killers_only_if_the_count_rose_about_then)
{
    static const struct {
        double start_s, end_s;
        int64_t mib;
        bool shared, victim;
    } CASES[] = {{0, 0.9, 2, true, true},   {0, 1.1, 2, true, true},    {0, 2.7, 2, true, false},
                 {0, 2.7, 200, true, true}, {0, 2.7, 2, false, true},   {0, 0.5, 200, true, false},
                 {0, 5, 200, false, false}, {1.5, 2, 200, false, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = limited("sh ci.sh", 6);
        killed_job(&build, 0, CASES[i].start_s, CASES[i].end_s, "job", CASES[i].mib);
        count_kills(&build, 1, 6);
        if (CASES[i].shared)
            conditions_without_cgroups(build.recording);
        build_analyse(&build);
        assert_int_equal(build.profile->verdicts->victims->len, CASES[i].victim);
    }
}

TEST(without_exit_statuses_a_victim_that_is_slow_to_go_is_still_found)
{
    static const struct {
        double emptied_s, end_s;
        bool victim;
    } CASES[] = {{0, 1.2, true}, {0, 2, false}, {1.05, 2, true}, {1.2, 2, true}, {0.5, 1, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = limited("sh ci.sh", 4);
        int64_t job = killed_job(&build, 0, 0, CASES[i].end_s, "job", 100);
        build.recording->processes[job].wait_status = UNKNOWN;
        MemorySample row = {.process = job, .time_ns = sketch_ns(0.25), .bytes = 100 * MIB};
        recording_append(build.recording, TABLE_MEMORY_SAMPLE, &row);
        row = (MemorySample){.process = job, .time_ns = sketch_ns(CASES[i].emptied_s)};
        if (row.time_ns > 0)
            recording_append(build.recording, TABLE_MEMORY_SAMPLE, &row);
        count_kills(&build, 1, 4);
        build_analyse(&build);
        assert_int_equal(build.profile->verdicts->victims->len, CASES[i].victim);
    }
}

TEST(there_are_no_more_victims_than_kills_and_the_largest_come_first)
{
    for (int kills = 1; kills <= 3; kills++) {
        g_auto(SketchedBuild) build = limited("sh ci.sh", 4);
        killed_job(&build, 0, 0, 0.9, "small", 2);
        killed_job(&build, 0, 0, 1, "large", 200);
        killed_job(&build, 0, 0, 0.95, "medium", 50);
        killed_job(&build, 0, 0, 3, "late", 280);
        count_kills(&build, kills, 4);
        build_analyse(&build);
        const char *text = finding(build.profile, "oom_kill");
        assert_int_equal(build.profile->verdicts->victims->len, kills);
        assert_contains(text, "large");
        assert_int_equal(strstr(text, "medium") != nullptr, kills > 1);
        assert_null(strstr(text, "late"));
    }
}

TEST(a_retry_runs_the_same_command_or_builds_the_same_file)
{
    static const struct {
        const char *killed, *next;
        bool is_retry;
    } CASES[] = {{"python3 -c a", "python3 -c b", false},
                 {"python3 gen.py a", "python3 gen.py b", false},
                 {"python3 gen.py a", "python3 gen.py a", true},
                 {"./k hold 400", "./k spin 400", false},
                 {"./pack -j 4 all", "./pack --jobs=1 all", true},
                 {"gcc -c a.c -o a.o", "gcc -DB -c a.c -o b.o", false},
                 {"gcc -O2 -c a.c -o a.o", "gcc -O0 -c a.c -o a.o", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = limited("sh ci.sh", 10);
        killed_job(&build, 0, 0, 1, CASES[i].killed, 290);
        build_job(&build, 0, 1, 10, "%s", CASES[i].next);
        count_kills(&build, 1, 10);
        build_analyse(&build);
        assert_int_equal(build.profile->verdicts->whole.bound,
                         CASES[i].is_retry ? BOUND_MEMORY : BOUND_SERIAL);
    }
}

TEST(a_retry_is_found_though_the_victim_had_a_temporary_name)
{
    g_auto(SketchedBuild) build = limited("sh ci.sh", 10);
    int64_t first = build_idler(&build, 0, 0, 1, "make -j4");
    build.recording->processes[first].wait_status = 2 << 8;
    killed_job(&build, first, 0, 1, "./pack /tmp/tmp.Ab3", 290);
    build_job(&build, build_idler(&build, 0, 1, 10, "make"), 1, 10, "./pack /tmp/tmp.x9Z");
    count_kills(&build, 1, 10);
    build_analyse(&build);
    assert_near(build.profile->verdicts->whole.shares[BOUND_MEMORY], 1);
}

static Bound bound_of_stage(const Profile *profile, int64_t process)
{
    const Invocation *invocation =
        &profile->invocations->items[profile->invocations->of_process[process]];
    return profile->verdicts->of_stage[stage_index_of(profile->stages, invocation)].bound;
}

TEST(the_stage_in_which_a_build_died_is_bound_by_memory)
{
    enum { SEEN, MISSED, CUT_SHORT, ENDING_COUNT };
    for (int ending = 0; ending < ENDING_COUNT; ending++) {
        g_auto(SketchedBuild) build = limited("make", 10);
        build.recording->run.wait_status = ending == CUT_SHORT ? UNKNOWN : 2 << 8;
        int64_t compile = build_job(&build, 0, 0, 2, "gcc -c a.c");
        build_job(&build, 0, 2, 9.5, "ld -o small a.o");
        int64_t link = build_job(&build, 0, 9.5, 10, "ld -o big a.o");
        build.recording->processes[link].wait_status = ending == SEEN ? SIGKILL : 1 << 8;
        Sample *last = conditions_until(build.recording, 10, (Conditions){.used = 1});
        last->oom_kills = ending != CUT_SHORT;
        last->headroom_bytes = MIB;
        build_analyse(&build);
        assert_int_equal(bound_of_stage(build.profile, link), BOUND_MEMORY);
        assert_int_equal(bound_of_stage(build.profile, compile), BOUND_SERIAL);
    }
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
    static const int64_t CASES[][3] = {{280, 280, false}, {297, 297, true},  {275, 280, true},
                                       {20, 200, true},   {200, 200, false}, {280, 200, false},
                                       {20, 100, false}};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(CASES); i++) {
        const int64_t *row = CASES[i / 2];
        g_auto(SketchedBuild) build = cut_short(row[0], row[1], i % 2);
        build_analyse(&build);
        assert_int_equal(build.profile->verdicts->whole.bound, row[2] ? BOUND_MEMORY : BOUND_CPU);
        assert_int_equal(confidence_despite(build.profile->verdicts->doubt), CONFIDENCE_MEDIUM);
        g_autofree char *headline = verdict_headline(build.profile);
        assert_contains(headline, row[2] ? "at or near its limit" : "CPU-bound");
    }
}

TEST(a_climb_in_steps_has_stopped_only_after_more_than_its_usual_pause)
{
    for (int level_s = 2; level_s <= 6; level_s += 4) {
        g_auto(SketchedBuild) build = limited("make -j4", 8 + level_s);
        build.recording->run.wait_status = build.recording->processes[0].wait_status = UNKNOWN;
        for (int step = 0; step <= 4; step++)
            conditions_until(build.recording, 2 * step + (step < 4 ? 2 : level_s),
                             (Conditions){.used = 4, .memory_bytes = (195 + 20 * step) * MIB});
        build_analyse(&build);
        g_autofree char *evidence = verdict_evidence(build.profile);
        assert_contains(evidence, level_s == 2 ? "probably did not fit" : "cores would help");
    }
}

TEST(a_build_that_runs_on_at_its_limit_has_not_died)
{
    g_auto(SketchedBuild) build = cut_short(297, 297, true);
    build.recording->running = true;
    build_analyse(&build);
    assert_int_equal(build.profile->verdicts->whole.bound, BOUND_CPU);
}

static Recording *step_of(SketchedBuild build, int64_t wait_status)
{
    build.recording->run.wait_status = wait_status;
    sketch_finish(build.recording);
    return build.recording;
}

TEST(steps_that_were_killed_are_together_as_each_is_alone)
{
    Recording *steps[] = {step_of(build_flat(400, 4, 4), 0),
                          step_of(killed_and_then("make -j1 check", "test"), 2 << 8),
                          step_of(killed_and_then("make -j1 check", "test"), 2 << 8)};
    g_autoptr(Recording) joined = recording_join(steps, G_N_ELEMENTS(steps), nullptr);
    g_autoptr(Profile) whole = profile_of(joined);
    g_autofree char *headline = verdict_headline(whole), *evidence = verdict_evidence(whole);
    assert_contains(headline, "the OOM killer cut the build short");
    assert_contains(evidence, "did not fit in 300 MiB, and the kernel killed 2 of");
    assert_int_equal(confidence_despite(whole->verdicts->doubt), CONFIDENCE_HIGH);
}

TEST(a_build_that_a_kill_cut_short_shows_no_curve)
{
    for (int failed = 0; failed < 2; failed++) {
        g_auto(SketchedBuild) build = killed_and_then("make -j1 check", "test");
        build.recording->run.wait_status = failed ? 2 << 8 : 0;
        build_analyse(&build);
        g_autoptr(Model) model = model_new(build.profile);
        Curve curve = model_curve(model);
        g_autoptr(Document) document = forecast_as_document(&(Forecast){
            build.profile, .prediction = model_predict(model, (Machine){}), .curve = &curve});
        g_autofree char *text = document_as_markdown(document);
        assert_int_equal(strstr(text, "knee") == nullptr, failed);
    }
}

TEST(a_kill_that_one_step_survived_is_not_why_another_failed)
{
    Recording *steps[] = {step_of(killed_and_then("make -j1", "a"), 0),
                          step_of(build_flat(400, 4, 4), 2 << 8)};
    g_autoptr(Recording) joined = recording_join(steps, G_N_ELEMENTS(steps), nullptr);
    g_autoptr(Profile) whole = profile_of(joined);
    assert_int_equal(whole->verdicts->oom, OOM_SURVIVED);
    assert_int_equal(whole->verdicts->whole.bound, BOUND_CPU);
}

TEST(a_kill_in_one_step_leaves_the_verdicts_of_another)
{
    SketchedBuild good = build_flat(400, 4, 4);
    good.recording->run.reaped_cpu_ns = sketch_ns(1000);
    Recording *steps[] = {step_of(good, 0), step_of(killed_and_then("make -j1", "a"), 2 << 8)};
    g_autoptr(Recording) joined = recording_join(steps, G_N_ELEMENTS(steps), nullptr);
    g_autoptr(Profile) whole = profile_of(joined);
    const Profile *alone = &analysis_of(whole)->step_profiles[0];
    assert_int_equal(whole->verdicts->whole.bound, BOUND_MEMORY);
    assert_true(alone->stages->unattributed_cpu_ns > 0);
    for (size_t i = 0; i < alone->stages->count; i++)
        assert_int_equal(whole->verdicts->of_stage[i].bound, alone->verdicts->of_stage[i].bound);
}

TEST(a_process_too_short_to_be_sampled_is_named_at_the_peak)
{
    /* Alone it is known by its own peak, and beside its twin by its cgroup's count. */
    for (int count = 1; count <= 2; count++) {
        g_auto(SketchedBuild) build = limited("make", 10);
        recording_append(build.recording, TABLE_MEMORY_SAMPLE, &(MemorySample){.bytes = 2 * MIB});
        build_job(&build, 0, 1, 1.1, "ld -o earlier a.o");
        for (int i = 0; i < count; i++) {
            int64_t link = build_job(&build, 0, 4.95, 5.05, "ld -o big%d a.o", i);
            build.recording->processes[link].usage.peak_rss_bytes = 280 * MIB / count;
        }
        conditions_until(build.recording, 5, (Conditions){.used = 1})->memory_bytes =
            count > 1 ? 282 * MIB : 2 * MIB;
        conditions_until(build.recording, 10, (Conditions){.used = 1});
        build_analyse(&build);
        assert_contains(finding(build.profile, "memory_peak"),
                        count > 1 ? "parts: ld big0 (140 MiB), ld big1 (140 MiB) and make"
                                  : "parts: ld big0 (280 MiB) and make");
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
    assert_contains(finding(build.profile, "memory_peak"), "parts: files in /tmp (270 MiB)");
    assert_string_equal(finding(build.profile, "jobs_too_high"), "");
    assert_int_equal(remedies_find(build.profile, false).count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sigkill_is_the_oom_killers_only_if_the_count_rose_about_then),
        cmocka_unit_test(without_exit_statuses_a_victim_that_is_slow_to_go_is_still_found),
        cmocka_unit_test(there_are_no_more_victims_than_kills_and_the_largest_come_first),
        cmocka_unit_test(a_retry_runs_the_same_command_or_builds_the_same_file),
        cmocka_unit_test(a_retry_is_found_though_the_victim_had_a_temporary_name),
        cmocka_unit_test(the_stage_in_which_a_build_died_is_bound_by_memory),
        cmocka_unit_test(a_climb_in_steps_has_stopped_only_after_more_than_its_usual_pause),
        cmocka_unit_test(a_retry_after_a_kill_is_bound_by_memory_with_or_without_exit_statuses),
        cmocka_unit_test(other_work_after_a_kill_keeps_its_verdict_but_is_not_told_to_raise_j),
        cmocka_unit_test(a_kill_that_others_share_is_not_pinned_on_a_small_build),
        cmocka_unit_test(a_recording_cut_short_blames_memory_only_at_its_limit),
        cmocka_unit_test(a_build_that_runs_on_at_its_limit_has_not_died),
        cmocka_unit_test(steps_that_were_killed_are_together_as_each_is_alone),
        cmocka_unit_test(a_build_that_a_kill_cut_short_shows_no_curve),
        cmocka_unit_test(a_kill_that_one_step_survived_is_not_why_another_failed),
        cmocka_unit_test(a_kill_in_one_step_leaves_the_verdicts_of_another),
        cmocka_unit_test(a_process_too_short_to_be_sampled_is_named_at_the_peak),
        cmocka_unit_test(
            the_tmpfs_that_grew_as_much_as_the_builds_files_is_named_and_j_is_not_blamed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

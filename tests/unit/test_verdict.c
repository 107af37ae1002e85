/* How a verdict is chosen, explained and trusted. */
#include <signal.h>

#include "report/format/blind_spots.h"
#include "tests/unit/verdicts.h"

// clang-format off
static const struct {
    const char *name;
    int cpus;
    Conditions conditions;
    Bound bound;
} SIGNATURES[] = {
    {"full cores without any queue", 2, {.used = 1.98}, BOUND_CPU},
    {"a long queue of its own jobs", 2, {.used = 2, .queued = 6}, BOUND_CPU},
    {"the only core", 1, {.used = 1}, BOUND_CPU},
    {"jobs that pinned themselves", 2, {.used = 1, .queued = 1}, BOUND_CPU},
    {"one core of many", 16, {.used = 1}, BOUND_SERIAL},
    {"a neighbour on a spare core", 2, {.used = 1, .others = 1}, BOUND_SERIAL},
    {"a neighbour on its cores", 2, {.used = 1, .queued = 1, .others = 1}, BOUND_CONTENTION},
    {"a hypervisor", 2, {.used = 1, .steal = 1}, BOUND_CONTENTION},
    {"asleep", 2, {.used = 0.01}, BOUND_WAITING},
    {"asleep beside a neighbour's I/O", 2, {.iowait = 1, .others_read_mib = 50}, BOUND_WAITING},
    {"a full cache that costs nothing", 2, {.used = 2, .reclaimed_mib = 50}, BOUND_CPU},
    {"a cold cache", 2,
     {.used = 0.3, .iowait = 1.7, .io_pressure = 0.8, .read_mib = 2, .blocked_threads = 2},
     BOUND_DISK},
    {"flushing while a neighbour hides the iowait", 2,
     {.used = 0.1, .others = 1.9, .io_pressure = 0.6, .others_read_mib = 2, .blocked_threads = 2},
     BOUND_DISK},
    {"a cold cache that fills memory", 2,
     {.used = 0.3, .iowait = 1.7, .io_pressure = 0.8, .read_mib = 50, .reclaimed_mib = 50},
     BOUND_DISK},
    {"pages that were evicted before the build", 2,
     {.used = 0.3, .iowait = 1.7, .io_pressure = 0.8, .read_mib = 2, .refaulted_mib = 2},
     BOUND_DISK},
    {"one stalled job that moves between cores", 8,
     {.used = 0.2, .iowait = 0.8, .io_pressure = 0.15, .read_mib = 2},
     BOUND_DISK},
    {"thrashing, which looks like a slow disk", 2,
     {.used = 0.3, .iowait = 1.7, .io_pressure = 0.81, .memory_pressure = 0.25, .read_mib = 80,
      .refaulted_mib = 78, .reclaimed_mib = 80},
     BOUND_MEMORY},
    {"paging that halves the speed", 2,
     {.used = 1.1, .iowait = 0.9, .io_pressure = 0.43, .memory_pressure = 0.28, .read_mib = 18,
      .refaulted_mib = 17, .reclaimed_mib = 18},
     BOUND_MEMORY},
};
// clang-format on

TEST(each_signature_gets_its_bound_with_or_without_cgroups)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(SIGNATURES); i++) {
        g_auto(SketchedBuild) build =
            steady("make", SIGNATURES[i / 2].cpus, SIGNATURES[i / 2].conditions);
        if (i % 2)
            conditions_without_cgroups(build.recording);
        build_analyse(&build);
        if (build.profile->verdicts->whole.bound != SIGNATURES[i / 2].bound)
            fail_msg("%s%s: %s", SIGNATURES[i / 2].name, i % 2 ? ", without cgroups" : "",
                     BOUND_NAMES[build.profile->verdicts->whole.bound]);
    }
}

TEST(losses_are_the_time_that_relief_would_save)
{
    g_auto(SketchedBuild) build =
        steady("make", 4, (Conditions){.used = 3, .queued = 1, .others = 1});
    build_analyse(&build);
    assert_in_range(build.profile->verdicts->timeline.lost.neighbours_ns, sketch_ns(2.49),
                    sketch_ns(2.51));
}

TEST(a_share_is_the_time_that_was_lost)
{
    g_auto(SketchedBuild) build =
        steady("make", 2, (Conditions){.used = 1.08, .queued = 0.92, .others = 0.92});
    build_analyse(&build);
    g_autofree char *headline = verdict_headline(build.profile);
    assert_non_null(strstr(headline, "held back 46% of the build"));
    assert_explains(&build, "lost 4.6s to other programs");
}

TEST(the_bound_is_the_largest_gain_and_a_larger_share_is_explained)
{
    static const struct {
        int cpus;
        Conditions conditions;
        Bound bound;
        double gain;
        const char *phrase;
    } CASES[] = {
        {2,
         {.used = 1.2, .iowait = 0.8, .io_pressure = 0.4, .read_mib = 2},
         BOUND_DISK,
         0.4,
         "The cpu share is larger, but halving it would save only 30%"},
        {2,
         {.used = 1.4, .iowait = 0.6, .io_pressure = 0.3, .read_mib = 2},
         BOUND_CPU,
         0.35,
         "more or faster cores would help"},
        {16, {.used = 10}, BOUND_SERIAL, 0.375, "The cpu share is larger"},
        {2,
         {.used = 0.6},
         BOUND_WAITING,
         0.4,
         "The serial share is larger, but using every core would save only 30%"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = steady("make", CASES[i].cpus, CASES[i].conditions);
        build_analyse(&build);
        const Verdict *whole = &build.profile->verdicts->whole;
        assert_int_equal(whole->bound, CASES[i].bound);
        assert_within(whole->gains[whole->bound], CASES[i].gain, 0.02);
        assert_explains(&build, CASES[i].phrase);
    }
}

TEST(each_stage_has_the_verdict_of_its_own_time)
{
    g_auto(SketchedBuild) build = build_flat(8, 2, 2);
    conditions_until(build.recording, 4, (Conditions){.used = 2});
    conditions_until(build.recording, 6,
                     (Conditions){.iowait = 1, .io_pressure = 1, .read_mib = 9});
    build_analyse(&build);
    const Profile *profile = build.profile;
    const Invocation *link = &profile->invocations->items[profile->invocations->count - 1];
    assert_int_equal(profile->verdicts->of_stage[stage_index_of(profile->stages, link)].bound,
                     BOUND_DISK);
    assert_int_equal(profile->verdicts->of_stage[profile->stages->of_invocation[1]].bound,
                     BOUND_CPU);
    assert_share(&build, BOUND_DISK, 1.0 / 3);
}

TEST(serial_is_blamed_on_j_or_on_dependencies)
{
    g_auto(SketchedBuild) few_slots = build_flat(20, 2, 16);
    build_analyse(&few_slots);
    assert_explains(&few_slots, "make ran with -j2");

    g_auto(SketchedBuild) chain = {sketch_new("make -j16", 10, 16), nullptr};
    for (int i = 0; i < 10; i++)
        build_job(&chain, 0, i, i + 1, "gcc -c %d.c", i);
    build_analyse(&chain);
    assert_share(&chain, BOUND_SERIAL, 1);
    assert_explains(&chain, "dependencies");
}

TEST(serial_is_blamed_on_configure_where_that_is_most_of_it)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j16", 10, 16), nullptr};
    int64_t configure = build_idler(&build, 0, 0, 6, "/bin/sh ./configure");
    for (int i = 0; i < 10; i++)
        build_job(&build, i < 6 ? configure : 0, i, i + 1, "gcc -c %d.c", i);
    build_analyse(&build);
    assert_explains(&build, "because configuring");
}

static void assert_blind_spot(const char *command, double others, const char *name)
{
    g_auto(SketchedBuild) build = steady("make", 4, (Conditions){.used = 0.02, .others = others});
    build_idler(&build, 0, 0, 10, command);
    recording_append(build.recording, TABLE_NEIGHBOUR,
                     &(Neighbour){0, sketch_ns(10), "served", sketch_ns(10 * others), 0});
    build_analyse(&build);
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(build.profile);
    assert_int_equal(blind_spots->len, name != nullptr);
    assert_int_equal(confidence_despite(build.profile->verdicts->doubt),
                     name ? CONFIDENCE_LOW : CONFIDENCE_HIGH);
    if (name != nullptr)
        assert_non_null(strstr(blind_spots->pdata[0], name));
}

TEST(a_daemon_that_may_do_the_work_is_a_blind_spot)
{
    assert_blind_spot("/usr/bin/sccache gcc -c a.c", 0, "sccache");
    assert_blind_spot("/bin/sh ./gradlew build", 0, "gradlew");
    assert_blind_spot("ask-server a.c", 3, "served");
    assert_blind_spot("curl -O x", 0, nullptr);
    assert_blind_spot("sleep 10", 3, nullptr);
}

TEST(confidence_falls_with_what_the_host_cannot_tell)
{
    Conditions cold = {.used = 0.2, .iowait = 1, .io_pressure = 0.8, .read_mib = 2};
    g_auto(SketchedBuild) plain = steady("make", 2, cold);
    conditions_without_cgroups(plain.recording);
    build_analyse(&plain);
    assert_int_equal(confidence_despite(plain.profile->verdicts->doubt), CONFIDENCE_MEDIUM);
    assert_non_null(strstr(doubt_text(plain.profile->verdicts->doubt), "pressure"));

    g_auto(SketchedBuild) unsampled = build_flat(40, 4, 4);
    build_analyse(&unsampled);
    assert_share(&unsampled, BOUND_CPU, 10.0 / 12);
    assert_int_equal(confidence_despite(unsampled.profile->verdicts->doubt), CONFIDENCE_LOW);
}

static void assert_sound(const Verdict *verdict)
{
    double sum = 0;
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        assert_true(verdict->shares[bound] >= 0);
        assert_true(verdict->gains[bound] <= verdict->gains[verdict->bound]);
        assert_true(verdict->gains[bound] <= verdict->shares[bound] + 1e-6);
        sum += verdict->shares[bound];
    }
    assert_within(sum, 1, 1e-6);
}

static int64_t random_figure(GRand *random)
{
    int bits = g_rand_int_range(random, -8, 60);
    return bits < 0 ? UNKNOWN
                    : (int64_t)g_rand_double_range(random, 0, (double)(INT64_C(1) << bits));
}

static SketchedBuild random_build(GRand *random)
{
    double wall_s = g_rand_int_range(random, 0, 4);
    SketchedBuild build = {sketch_new("make -j2", wall_s, g_rand_int_range(random, 1, 9)), nullptr};
    Host *host = &build.recording->host;
    host->quota_millicpus = random_figure(random);
    host->page_bytes = random_figure(random);
    host->memory_bytes = random_figure(random);
    host->pressure_scope = host->paging_scope =
        g_rand_boolean(random) ? COUNTED_FOR_BUILD : nullptr;
    for (double time_s = 0; g_rand_int_range(random, 0, 10) > 0;
         time_s += 0.3 * g_rand_int_range(random, 0, 3)) {
        Sample *sample = sketch_sample(build.recording, time_s);
#define X(field) sample->field = random_figure(random);
        SAMPLE_COUNTERS(X)
        SAMPLE_LEVELS(X)
#undef X
        int64_t job = build_job(&build, 0, time_s, time_s + g_rand_double(random), "cc -c a.c");
        build.recording->processes[job].wait_status = g_rand_boolean(random) ? SIGKILL : 0;
    }
    return build;
}

TEST(any_samples_give_slices_that_cover_the_build_and_shares_that_sum_to_one)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 2000; round++) {
        g_auto(SketchedBuild) build = random_build(random);
        build_analyse(&build);
        const Profile *profile = build.profile;
        int64_t covered_ns = 0;
        for (size_t i = 0; i < profile->verdicts->timeline.count; i++) {
            assert_int_equal(profile->verdicts->timeline.slices[i].start_ns, covered_ns);
            assert_sound(&profile->verdicts->timeline.slices[i].verdict);
            const Losses *lost = &profile->verdicts->timeline.slices[i].lost;
            covered_ns = profile->verdicts->timeline.slices[i].end_ns;
            assert_in_range(lost->memory_ns + lost->disk_ns + lost->neighbours_ns + lost->steal_ns,
                            0, covered_ns - profile->verdicts->timeline.slices[i].start_ns + 4);
        }
        assert_int_equal(covered_ns, build.recording->run.wall_ns);
        assert_sound(&profile->verdicts->whole);
        for (size_t i = 0; i < profile->stages->count; i++)
            assert_sound(&profile->verdicts->of_stage[i]);
        assert_explains(&build, covered_ns > 0 ? "." : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_signature_gets_its_bound_with_or_without_cgroups),
        cmocka_unit_test(losses_are_the_time_that_relief_would_save),
        cmocka_unit_test(a_share_is_the_time_that_was_lost),
        cmocka_unit_test(the_bound_is_the_largest_gain_and_a_larger_share_is_explained),
        cmocka_unit_test(each_stage_has_the_verdict_of_its_own_time),
        cmocka_unit_test(serial_is_blamed_on_j_or_on_dependencies),
        cmocka_unit_test(serial_is_blamed_on_configure_where_that_is_most_of_it),
        cmocka_unit_test(a_daemon_that_may_do_the_work_is_a_blind_spot),
        cmocka_unit_test(confidence_falls_with_what_the_host_cannot_tell),
        cmocka_unit_test(any_samples_give_slices_that_cover_the_build_and_shares_that_sum_to_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

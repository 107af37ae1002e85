#include <signal.h>
#include <string.h>

#include "report/format/verdict_text.h"
#include "report/format/warnings.h"
#include "tests/unit/builds.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

static SketchedBuild steady(const char *command, int cpus, Conditions conditions)
{
    SketchedBuild build = {sketch_new(command, 10, cpus), nullptr};
    conditions_until(build.recording, 10, conditions);
    return build;
}

static void assert_share(const SketchedBuild *build, Bound bound, double share)
{
    assert_within(build->profile->verdicts->whole.shares[bound], share, 0.02);
}

static void assert_explains(const SketchedBuild *build, const char *phrase)
{
    g_autofree char *evidence = verdict_evidence(build->profile);
    if (strstr(evidence, phrase) == nullptr)
        fail_msg("\"%s\" lacks \"%s\"", evidence, phrase);
}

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

TEST(any_one_sign_of_reclaim_makes_refaults_a_shortage)
{
    enum { NO_SIGN, LIMIT_HIT, CGROUP_FULL, SWAPPED, SIGN_COUNT };
    for (int sign = 0; sign < SIGN_COUNT; sign++) {
        g_auto(SketchedBuild) build =
            steady("make", 2,
                   (Conditions){.iowait = 1, .io_pressure = 1, .read_mib = 2, .refaulted_mib = 2});
        for (size_t i = 0; i < build.recording->sample_count; i++) {
            Sample *sample = &build.recording->samples[i];
            sample->host_reclaimed_pages = 1;
            sample->available_memory_bytes = 15 * GIB;
            sample->memory_limit_hits = sign == LIMIT_HIT;
            sample->limited_memory_bytes =
                sign == CGROUP_FULL ? build.recording->host.memory_bytes : 0;
            sample->swapped_out_pages = sign == SWAPPED;
        }
        build_analyse(&build);
        assert_share(&build, sign == NO_SIGN ? BOUND_DISK : BOUND_MEMORY, 1);
    }
}

TEST(a_stall_on_memory_without_io_counts_only_while_the_build_pages)
{
    for (int pages = 0; pages < 2; pages++) {
        g_auto(SketchedBuild) build = steady(
            "make", 1,
            (Conditions){
                .used = 1, .memory_pressure = 0.6, .refaulted_mib = pages, .reclaimed_mib = 9});
        build_analyse(&build);
        assert_share(&build, BOUND_MEMORY, pages ? 0.6 : 0);
    }
}

TEST(on_a_host_with_a_full_cache_old_refaults_are_a_cold_cache)
{
    for (int64_t available = 100 * MIB; available < 16 * GIB; available *= 100) {
        g_auto(SketchedBuild) build = steady("make", 2,
                                             (Conditions){.iowait = 1,
                                                          .io_pressure = 1,
                                                          .read_mib = 50,
                                                          .refaulted_mib = 50,
                                                          .reclaimed_mib = 50});
        for (size_t i = 0; i < build.recording->sample_count; i++) {
            Sample *sample = &build.recording->samples[i];
            sample->host_reclaimed_pages = sample->reclaimed_pages;
            sample->available_memory_bytes = available;
        }
        build_analyse(&build);
        assert_int_equal(build.profile->verdicts->whole.bound,
                         available < GIB ? BOUND_MEMORY : BOUND_DISK);
    }
}

/* Nothing but the host's count of reclaim shows the limit, on a host with memory to spare. */
static SketchedBuild under_hidden_limit(double memory_pressure, int64_t cache_bytes,
                                        const char *scope, int64_t major_faults)
{
    SketchedBuild build = steady("make", 2,
                                 (Conditions){.used = 0.3,
                                              .iowait = 1.7,
                                              .io_pressure = 0.8,
                                              .memory_pressure = memory_pressure,
                                              .read_mib = 80,
                                              .refaulted_mib = 78,
                                              .reclaimed_mib = 80});
    build.recording->host.pressure_scope = build.recording->host.paging_scope = scope;
    for (size_t i = 0; i < build.recording->sample_count; i++) {
        Sample *sample = &build.recording->samples[i];
        sample->host_reclaimed_pages = sample->reclaimed_pages;
        sample->reclaimed_pages = UNKNOWN;
        sample->available_memory_bytes = 15 * GIB;
        sample->cache_bytes = MIN(cache_bytes, sample->read_bytes);
        sample->major_faults = major_faults * (int64_t)(i + 1);
    }
    build_analyse(&build);
    return build;
}

TEST(reclaim_that_the_host_counts_for_a_hidden_limit_is_memory)
{
    static const struct {
        double memory_pressure;
        int64_t cache_bytes;
        const char *scope;
        int64_t major_faults;
        Bound bound;
    } CASES[] = {
        {0.25, UNKNOWN, COUNTED_FOR_BUILD, 0, BOUND_MEMORY},
        {0, 20 * MIB, COUNTED_FOR_BUILD, 0, BOUND_MEMORY},
        {0.25, UNKNOWN, COUNTED_FOR_HOST, 300, BOUND_MEMORY},
        {0.25, UNKNOWN, COUNTED_FOR_HOST, 5, BOUND_DISK}, /* it is a neighbour that pages */
        {0, GIB, COUNTED_FOR_BUILD, 300, BOUND_DISK},     /* a cold cache */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = under_hidden_limit(
            CASES[i].memory_pressure, CASES[i].cache_bytes, CASES[i].scope, CASES[i].major_faults);
        assert_int_equal(build.profile->verdicts->whole.bound, CASES[i].bound);
        if (CASES[i].bound == BOUND_MEMORY)
            assert_explains(&build, "limit that cannot be seen");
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

TEST(a_build_that_dies_of_an_oom_kill_is_bound_by_memory)
{
    g_auto(SketchedBuild) build = steady("make", 2, (Conditions){.used = 2});
    build.recording->samples[build.recording->sample_count - 1].oom_kills = 1;
    build.recording->run.wait_status = 2 << 8;
    int64_t victim = build_job(&build, 0, 9, 9.9, "ld -o big a.o");
    build.recording->processes[victim].wait_status = SIGKILL;
    build_analyse(&build);
    assert_share(&build, BOUND_MEMORY, 1);
}

TEST(work_that_the_oom_killer_took_is_charged_to_memory)
{
    g_auto(SketchedBuild) build = steady("make", 2, (Conditions){.used = 1});
    build.recording->samples[build.recording->sample_count - 1].oom_kills = 1;
    int64_t victim = build_job(&build, 0, 2, 9.9, "ld -o big a.o");
    build.recording->processes[victim].wait_status = SIGKILL;
    build_analyse(&build);
    assert_share(&build, BOUND_MEMORY, 0.8);
    assert_explains(&build, "killed 1");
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

TEST(the_system_time_of_a_thrashing_process_is_lost_to_memory)
{
    for (int64_t major_faults = 0; major_faults <= 5000; major_faults += 5000) {
        g_auto(SketchedBuild) build = steady(
            "make", 1,
            (Conditions){.used = 1, .read_mib = 50, .refaulted_mib = 50, .reclaimed_mib = 50});
        int64_t compiler = sketch_process(
            build.recording, (Sketch){.end_s = 10, .cpu_s = 10, .command = "cc -c a.c"});
        Usage *usage = &build.recording->processes[compiler].usage;
        usage->system_ns = sketch_ns(6);
        usage->minor_faults = 20000;
        usage->major_faults = major_faults;
        build_analyse(&build);
        assert_share(&build, BOUND_MEMORY, major_faults > 0 ? 0.5 : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_system_time_of_a_thrashing_process_is_lost_to_memory),
        cmocka_unit_test(each_signature_gets_its_bound_with_or_without_cgroups),
        cmocka_unit_test(cpu_gives_way_to_serial_gradually),
        cmocka_unit_test(a_quota_is_judged_against_itself_on_a_large_busy_host),
        cmocka_unit_test(a_neighbour_that_uses_up_a_shared_quota_is_contention),
        cmocka_unit_test(cpu_time_that_polling_counts_late_is_not_a_neighbours),
        cmocka_unit_test(cpu_time_that_is_counted_late_moves_back_to_where_it_fits),
        cmocka_unit_test(without_run_queue_times_a_queue_shows_in_pressure_or_in_running_threads),
        cmocka_unit_test(any_one_sign_of_reclaim_makes_refaults_a_shortage),
        cmocka_unit_test(a_stall_on_memory_without_io_counts_only_while_the_build_pages),
        cmocka_unit_test(on_a_host_with_a_full_cache_old_refaults_are_a_cold_cache),
        cmocka_unit_test(reclaim_that_the_host_counts_for_a_hidden_limit_is_memory),
        cmocka_unit_test(steal_counts_once_whether_or_not_task_time_includes_it),
        cmocka_unit_test(buildstat_itself_is_no_neighbour_and_not_the_builds_cpu),
        cmocka_unit_test(losses_are_the_time_that_relief_would_save),
        cmocka_unit_test(a_share_is_the_time_that_was_lost),
        cmocka_unit_test(the_bound_is_the_largest_gain_and_a_larger_share_is_explained),
        cmocka_unit_test(each_stage_has_the_verdict_of_its_own_time),
        cmocka_unit_test(serial_is_blamed_on_j_or_on_dependencies),
        cmocka_unit_test(serial_is_blamed_on_configure_where_that_is_most_of_it),
        cmocka_unit_test(a_build_that_dies_of_an_oom_kill_is_bound_by_memory),
        cmocka_unit_test(work_that_the_oom_killer_took_is_charged_to_memory),
        cmocka_unit_test(a_daemon_that_may_do_the_work_is_a_blind_spot),
        cmocka_unit_test(confidence_falls_with_what_the_host_cannot_tell),
        cmocka_unit_test(any_samples_give_slices_that_cover_the_build_and_shares_that_sum_to_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

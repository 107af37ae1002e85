/* When a shortage of memory is what held a build back. */
#include <signal.h>

#include "tests/unit/verdicts.h"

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
        cmocka_unit_test(any_one_sign_of_reclaim_makes_refaults_a_shortage),
        cmocka_unit_test(a_stall_on_memory_without_io_counts_only_while_the_build_pages),
        cmocka_unit_test(on_a_host_with_a_full_cache_old_refaults_are_a_cold_cache),
        cmocka_unit_test(reclaim_that_the_host_counts_for_a_hidden_limit_is_memory),
        cmocka_unit_test(a_build_that_dies_of_an_oom_kill_is_bound_by_memory),
        cmocka_unit_test(work_that_the_oom_killer_took_is_charged_to_memory),
        cmocka_unit_test(the_system_time_of_a_thrashing_process_is_lost_to_memory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

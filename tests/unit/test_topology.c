/* Threads and small cores: reading them from a folder that imitates sysfs, and what they mean. */
#include "collectors/timed/topology.h"
#include "report/analysis/predict/remedies.h"
#include "report/format/units.h"
#include "tests/unit/verdicts.h"

static char *top;

static int enter(void **)
{
    top = g_dir_make_tmp("buildstat-topology-XXXXXX", nullptr);
    return top == nullptr;
}

static int leave(void **)
{
    char *command[] = {"rm", "-r", top, nullptr};
    g_spawn_sync(nullptr, command, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr, nullptr,
                 nullptr, nullptr);
    g_free(top);
    return 0;
}

static void put(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(top, name, nullptr);
    g_autofree char *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0700);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
}

/* `values` has a word for each CPU. */
static void put_each(const char *name, const char *values)
{
    g_auto(GStrv) words = g_strsplit(values, " ", 0);
    for (int cpu = 0; words[cpu] != nullptr; cpu++) {
        g_autofree char *path = g_strdup_printf("system/cpu/cpu%d/%s", cpu, name);
        put(path, words[cpu]);
    }
}

static Host read_host(int first_cpu, int last_cpu)
{
    cpu_set_t allowed = {};
    for (int cpu = first_cpu; cpu <= last_cpu; cpu++)
        CPU_SET(cpu, &allowed);
    Host host;
    row_clear(TABLE_HOST, &host);
    host.allowed_cpus = CPU_COUNT(&allowed);
    topology_read(top, &allowed, &host);
    return host;
}

static void assert_cpus(Host host, const char *text, double most_work)
{
    Capacity capacity = capacity_of_host(&host);
    assert_string_equal(show_cpus(capacity).text, text);
    assert_near(capacity_work(&capacity, 1000), most_work);
}

TEST(only_allowed_threads_count)
{
    put_each("topology/thread_siblings_list", "0,3 1,4 2,5 0,3 1,4 2,5");
    put_each("cpufreq/cpuinfo_max_freq", "5000000 4700000 4600000 5000000 4700000 4600000");
    assert_cpus(read_host(0, 5), "6 threads (3 cores)", 3.75);
    assert_cpus(read_host(3, 5), "3 cores", 3);
    assert_cpus(read_host(0, 3), "4 threads (3 cores)", 3.25);
    Host limited = read_host(0, 5);
    limited.quota_millicpus = 1500;
    assert_cpus(limited, "1.5 cores", 1.5);
    assert_int_equal(read_host(0, 6).physical_cores, UNKNOWN);
    assert_cpus(read_host(0, 6), "7 cores", 7);
}

TEST(intels_efficiency_cores_are_small_beside_the_others)
{
    put_each("topology/thread_siblings_list", "0-1 0-1 2-3 2-3 4 5 6");
    put_each("cpu_capacity", "1024 1024 1024 1024 1024 1024 1024");
    put("cpu_atom/cpus", "4,5-6\n");
    assert_cpus(read_host(0, 6), "7 threads (5 cores, 3 small)", 2.5 + 3 * 0.6);
    put_each("cpufreq/cpuinfo_max_freq", "5000 5000 5000 5000 4500 4500 4500");
    assert_cpus(read_host(0, 6), "7 threads (5 cores, 3 small)", 2.5 + 3 * 0.72);
    assert_cpus(read_host(4, 6), "3 cores", 3);
}

TEST(a_lower_capacity_or_else_frequency_makes_a_core_small)
{
    put_each("topology/thread_siblings_list", "0 1 2 3");
    put_each("cpufreq/cpuinfo_max_freq", "3000 3000 4000 4000");
    assert_cpus(read_host(0, 3), "4 cores (2 small)", 3.5);
    put_each("cpu_capacity", "256 768 1024 1024");
    assert_cpus(read_host(0, 3), "4 cores (2 small)", 3);
}

TEST(a_job_on_each_core_is_not_half_serial)
{
    for (int knows = 0; knows < 2; knows++) {
        g_auto(SketchedBuild) build = steady("make -j8", 16, (Conditions){.used = 8});
        build.recording->host.physical_cores = knows ? 8 : UNKNOWN;
        build_analyse(&build);
        assert_share(&build, BOUND_SERIAL, knows ? 2.0 / 9 : 8.0 / 15);
        assert_near(build.profile->verdicts->whole.gains[BOUND_SERIAL], knows ? 0.2 : 0.5);
        assert_explains(&build, knows ? "of 16 threads (8 cores) busy" : "of 16 cores busy");
    }
}

/* 32 compiles on 8 cores of two threads. Each takes a second on a core of its own. */
static SketchedBuild build_on_threads(int jobs)
{
    double each_s = jobs == 16 ? 1.6 : 1, wall_s = each_s * 32 / jobs;
    SketchedBuild build = {.recording = sketch_new(show("make -j%d", jobs).text, wall_s, 16)};
    build.recording->host.physical_cores = 8;
    for (int i = 0; i < 32; i++) {
        double start_s = each_s * floor((double)i / jobs);
        build_job(&build, 0, start_s, start_s + each_s, "gcc -c f%d.c", i);
    }
    conditions_until(build.recording, wall_s, (Conditions){.used = jobs});
    build_analyse(&build);
    return build;
}

TEST(a_recording_with_or_without_busy_twins_predicts_the_other)
{
    for (int jobs = 8; jobs <= 16; jobs *= 2) {
        g_auto(SketchedBuild) build = build_on_threads(jobs);
        g_autoptr(Model) model = model_new(build.profile);
        assert_near(model->calibration, 1);
        assert_near(model_estimate(model, (Machine){.slots = 1}).wall_s, 32);
        assert_near(model_estimate(model, (Machine){.slots = 8}).wall_s, 4);
        assert_near(model_estimate(model, (Machine){.slots = 16}).wall_s, 3.2);
        assert_near(model_estimate(model, (Machine){.cpus = 32}).wall_s, 1.6);
        assert_near(model_estimate(model, (Machine){.cpus = 1}).wall_s, 32);
        Machine plain = {.cpus = 16, .slots = 16, .cpu_mix.large = 1};
        assert_near(model_estimate(model, plain).wall_s, 2);
    }
}

TEST(the_range_holds_whatever_a_twin_really_adds)
{
    g_auto(SketchedBuild) build = build_on_threads(8);
    g_autoptr(Model) model = model_new(build.profile);
    Prediction twins = model_predict(model, (Machine){.slots = 16});
    Prediction cores = model_predict(model, (Machine){.slots = 16, .cpu_mix.large = 1});
    assert_true(twins.high_s / twins.wall_s > cores.high_s / cores.wall_s + 0.1);
    assert_true(twins.low_s < 4 / 1.5 && twins.high_s > 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_allowed_threads_count, enter, leave),
        cmocka_unit_test_setup_teardown(intels_efficiency_cores_are_small_beside_the_others, enter,
                                        leave),
        cmocka_unit_test_setup_teardown(a_lower_capacity_or_else_frequency_makes_a_core_small,
                                        enter, leave),
        cmocka_unit_test(a_job_on_each_core_is_not_half_serial),
        cmocka_unit_test(a_recording_with_or_without_busy_twins_predicts_the_other),
        cmocka_unit_test(the_range_holds_whatever_a_twin_really_adds),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

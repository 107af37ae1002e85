/* The books balance, and peaks of memory are true. */
#include "report/analysis/predict/completion.h"
#include "report/analysis/query/rows.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

TEST(what_no_process_accounts_for_is_a_stage)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    sketch_process(r, (Sketch){0, 0, 10, 6, .command = "gcc -c a.c"});
    r->run.cgroup = "v2";
    r->run.reaped_cpu_ns = sketch_ns(7);
    r->run.reaped_write_bytes = MIB;
    sketch_sample(r, 10)->cpu_ns = sketch_ns(8);
    g_autoptr(Profile) profile = profile_of(r);

    const Stage *last = &profile->stages->items[profile->stages->count - 1];
    assert_string_equal(last->path[0], UNATTRIBUTED_STAGE);
    assert_int_equal(last->usage.cpu_ns, sketch_ns(2));
    assert_int_equal(profile->stages->total.cpu_ns, sketch_ns(8));
    assert_int_equal(profile->stages->total.write_bytes, MIB);
    assert_int_equal(profile->stages->total.io_wait_ns, UNKNOWN);
}

static void hold(Recording *recording, double time_s, int64_t process, int64_t mib)
{
    MemorySample row = {.time_ns = sketch_ns(time_s), .process = process, .bytes = mib * MIB};
    recording_append(recording, TABLE_MEMORY_SAMPLE, &row);
}

TEST(a_peak_is_what_was_held_at_one_moment)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    int64_t a = sketch_run(r, 0, 0, 3.5, ".", "gcc -c lib/x/a.c");
    int64_t b = sketch_run(r, 0, 0, 6, ".", "gcc -c lib/x/b.c");
    int64_t c = sketch_run(r, 0, 4, 6, ".", "gcc -c lib/y/c.c");
    int64_t brief = sketch_process(
        r, (Sketch){0, 8, 8.01, .command = "gcc -c app/d.c", .peak_rss_bytes = 70 * MIB});
    hold(r, 1, a, 100);
    hold(r, 1, b, 300);
    hold(r, 2, a, 300);
    hold(r, 2, b, 100);
    hold(r, 5, c, 350);
    g_autoptr(Profile) profile = profile_of(r);

    assert_int_equal(stage_of_process(profile, a)->peak_memory_bytes, 400 * MIB);
    assert_int_equal(stage_of_process(profile, brief)->peak_memory_bytes, 70 * MIB);
    assert_int_equal(profile->stages->peak_memory_bytes, 450 * MIB);
    assert_int_equal(profile->stages->peak_memory_time_ns, sketch_ns(5));
    g_auto(Rows) rows = rows_query(profile, &(Selection){.depth = 1}, QUERY_TABLES);
    const Rollup *rollup = rows.rollup;
    const Stage *lib = &rollup->rows[rollup->row_of_stage[stage_index_of(
        profile->stages, invocation_of(profile, a))]];
    assert_int_equal(lib->peak_memory_bytes, 450 * MIB);
}

TEST(progress_goes_by_work_done_at_the_pace_so_far)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    sketch_process(r, (Sketch){0, 0, 10, 5, .command = "gcc -c a.c"});
    g_autoptr(Profile) profile = profile_of(r);
    Run previous = {.wall_ns = sketch_ns(10), .reaped_cpu_ns = sketch_ns(20)};
    assert_int_equal(completion_estimate(profile, &previous).remaining_ns, sketch_ns(30));
    previous.reaped_cpu_ns = sketch_ns(4);
    assert_int_equal(completion_estimate(profile, &previous).remaining_ns, UNKNOWN);
}

static const char *const COMMANDS[] = {
    "make -C lib all-stage2",
    "sh -c x",
    "sh ./configure",
    "gcc -c lib/a.c",
    "gcc -o app a.o",
    "ccache gcc -c ../b.c",
    "cc1 a.c",
    "ar rc liba.a a.o",
    "env gen",
    "bash libtool x",
    "rm x",
    "make check",
    "make docs",
    "cmake -B out",
    "ctest",
    "./app",
};

static Recording *random_build(GRand *random)
{
    static const char *const DIRECTORIES[] = {"/src", "/src/lib", "/src/a/build",
                                              "/",    "/tmp/x",   ""};
    Recording *r = sketch_new("make", 100, 4);
    for (int i = 1, count = g_rand_int_range(random, 1, 80); i < count; i++) {
        int64_t parent = g_rand_int_range(random, 0, i);
        double start_s =
            (double)r->processes[parent].start_ns / 1e9 + g_rand_int_range(random, 0, 9);
        double end_s =
            start_s + g_rand_int_range(random, 0, 2) * g_rand_double_range(random, 0, 50);
        sketch_process(r, (Sketch){parent, start_s, end_s, .cpu_s = g_rand_double(random)});
        for (int execs = g_rand_int_range(random, 0, 3); execs > 0; execs--)
            sketch_exec(r, i, start_s + g_rand_int_range(random, 0, 5),
                        DIRECTORIES[g_rand_int_range(random, 0, G_N_ELEMENTS(DIRECTORIES))],
                        COMMANDS[g_rand_int_range(random, 0, G_N_ELEMENTS(COMMANDS))]);
    }
    return r;
}

static void assert_balanced(const Profile *profile)
{
    const Recording *r = profile->recording;
    int64_t process_cpu_ns = 0, stage_cpu_ns = 0, invocation_cpu_ns = 0, weighted_ns = 0;
    for (size_t i = 0; i < r->process_count; i++)
        process_cpu_ns += r->processes[i].usage.cpu_ns;
    for (size_t i = 0; i < profile->stages->count; i++) {
        stage_cpu_ns += profile->stages->items[i].usage.cpu_ns;
        weighted_ns += profile->stages->items[i].weighted_ns;
    }
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        invocation_cpu_ns += invocation->usage.cpu_ns;
        assert_true(invocation->weighted_ns >= 0 && invocation->end_ns >= invocation->start_ns);
        assert_true(invocation->parent < (int32_t)i && (invocation->parent == NONE) == (i == 0));
        assert_true(i == 0 || invocation[-1].start_ns <= invocation->start_ns);
    }
    assert_int_equal(invocation_cpu_ns, process_cpu_ns);
    assert_int_equal(stage_cpu_ns, process_cpu_ns);
    assert_int_equal(profile->stages->total.cpu_ns, process_cpu_ns);
    assert_int_equal(weighted_ns, r->run.wall_ns);
}

TEST(the_books_balance_on_any_tree)
{
    for (uint32_t seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Recording) r = random_build(random);
        g_autoptr(Profile) profile = profile_of(r);
        assert_balanced(profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_no_process_accounts_for_is_a_stage),
        cmocka_unit_test(a_peak_is_what_was_held_at_one_moment),
        cmocka_unit_test(progress_goes_by_work_done_at_the_pace_so_far),
        cmocka_unit_test(the_books_balance_on_any_tree),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

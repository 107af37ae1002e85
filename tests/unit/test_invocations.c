/* Which processes make an invocation, which are drivers, and what each weighs. */
#include "report/analysis/invocations/helpers.h"
#include "report/format/run.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

static void assert_command(const Profile *profile, int64_t process, const char *expected)
{
    Command command = invocation_command(profile->invocations, invocation_of(profile, process));
    g_autofree char *line = command_line(profile->recording, command, SIZE_MAX);
    assert_string_equal(line, expected);
}

TEST(wrappers_and_helpers_fold_into_the_compiler)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    int64_t top = sketch_run(r, 0, 0, 9, ".", "env A=1 ccache gcc -c a.c");
    sketch_exec(r, top, 0.1, nullptr, "ccache gcc -c a.c");
    sketch_run(r, sketch_run(r, top, 1, 2, ".", "gcc -E a.c"), 1, 2, ".", "cc1 -E a.c");
    int64_t gcc = sketch_run(r, top, 2, 8, ".", "/usr/bin/gcc -c -o a.o a.c");
    sketch_run(r, gcc, 2, 7, ".", "cc1 a.c -o /tmp/a.s");
    sketch_run(r, gcc, 7, 8, ".", "as /tmp/a.s -o a.o");
    g_autoptr(Profile) profile = profile_of(r);

    assert_int_equal(profile->invocations->count, 2);
    assert_command(profile, top, "/usr/bin/gcc -c -o a.o a.c");
    assert_int_equal(invocation_of(profile, top)->kind, KIND_COMPILE);
    assert_int_equal(invocation_of(profile, top)->usage.cpu_ns, sketch_ns(0.06));

    g_autoptr(HelperIndex) index = helper_index_new(profile->invocations);
    g_autoptr(GArray) helpers = helpers_of(index, invocation_of(profile, top));
    assert_int_equal(helpers->len, 4);
    assert_string_equal(g_array_index(helpers, Helper, 2).tool, "cc1");
    assert_int_equal(g_array_index(helpers, Helper, 2).wall_ns, sketch_ns(6));
}

TEST(a_compiler_that_is_a_script_keeps_the_name_that_was_typed)
{
    static const char *const CASES[][2] = {
        {"/bin/sh /bin/gcc -o app a.o", "gcc"},
        {"/bin/sh ./odd-name -c a.c -o a.o", "odd-name"},
        {"/bin/sh ./compile real-gcc -c a.c -o a.o", "real-gcc"},
        {"/bin/sh ./build.sh", "real-gcc"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Recording) r = sketch_new(CASES[i][0], 1, 2);
        sketch_exec(r, 0, 0.1, nullptr, "/opt/real-gcc --sysroot=/ -c a.c -o a.o");
        g_autoptr(Profile) profile = profile_of(r);
        assert_int_equal(profile->invocations->count, 1);
        assert_string_equal(profile->invocations->items[0].tool, CASES[i][1]);
        assert_string_equal(profile->invocations->items[0].output, "/src/a.o");
    }
}

TEST(a_cache_hit_is_still_a_compile)
{
    g_autoptr(Recording) r = sketch_new("ccache gcc -c a.c", 1, 2);
    sketch_run(r, 0, 0, 1, ".", "gcc -E a.c");
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->invocations->count, 1);
    assert_int_equal(profile->invocations->items[0].kind, KIND_COMPILE);
    assert_command(profile, 0, "ccache gcc -c a.c");
}

TEST(libtool_has_one_invocation_for_each_object)
{
    for (int objects = 1; objects <= 2; objects++) {
        g_autoptr(Recording) r = sketch_new("bash ./libtool --mode=compile gcc -c a.c", 4, 2);
        int64_t sed = sketch_run(r, sketch_run(r, 0, 0, 1, ".", nullptr), 0, 1, ".", "sed s/a/b/");
        int64_t gcc = sketch_run(r, 0, 1, 2, ".", "gcc -c a.c -o .libs/a.o");
        if (objects == 2)
            sketch_run(r, 0, 2, 3, ".", "gcc -c a.c -o a.o");
        sketch_run(r, 0, 3, 4, ".", "mv a.loT a.lo");
        g_autoptr(Profile) profile = profile_of(r);
        assert_int_equal(profile->invocations->count, objects == 1 ? 1 : 3);
        assert_ptr_equal(invocation_of(profile, sed), invocation_of(profile, 0));
        assert_string_equal(invocation_of(profile, gcc)->output, "/src/.libs/a.o");
    }
}

TEST(a_compiler_under_an_unknown_program_stands_alone)
{
    g_autoptr(Recording) r = sketch_new("./mystery -c a.c -o a.o", 2, 2);
    int64_t gcc = sketch_run(r, 0, 0, 2, ".", "gcc -c a.c -o a.o");
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(invocation_of(profile, 0)->kind, KIND_DRIVER);
    assert_int_equal(invocation_of(profile, gcc)->kind, KIND_COMPILE);
}

TEST(children_belong_to_the_program_that_forked_them)
{
    g_autoptr(Recording) r = sketch_new("sh -c './gen; exec gcc -c a.c'", 10, 2);
    r->processes[0].usage.cpu_ns = sketch_ns(1);
    int64_t gen = sketch_run(r, 0, 0, 4, ".", "./gen");
    sketch_exec(r, 0, 4, nullptr, "gcc -c a.c");
    int64_t cc1 = sketch_run(r, 0, 4, 10, ".", "cc1 a.c");
    g_autoptr(Profile) profile = profile_of(r);

    assert_int_equal(profile->invocations->count, 3);
    assert_string_equal(profile->invocations->items[invocation_of(profile, gen)->parent].tool,
                        "sh");
    assert_int_equal(profile->invocations->items[0].usage.cpu_ns, 0);
    assert_ptr_equal(invocation_of(profile, cc1), invocation_of(profile, 0));
    assert_int_equal(invocation_of(profile, cc1)->weighted_ns, sketch_ns(6));
}

static void exec_after(Recording *r, int64_t process, double time_s, const char *command,
                       int64_t peak_rss_bytes, double cpu_s)
{
    Exec *exec = sketch_exec(r, process, time_s, nullptr, command);
    exec->prior_peak_rss_bytes = peak_rss_bytes;
    exec->prior_cpu_ns = sketch_ns(cpu_s);
}

TEST(a_make_that_restarts_itself_is_no_inner_make)
{
    g_autoptr(Recording) r = sketch_new("sh build.sh", 10, 2);
    int64_t make = sketch_process(r, (Sketch){0, 0, 10, 1, .command = "make -j1"});
    exec_after(r, make, 2, "make -j1", 2 * MIB, 0.5);
    int64_t before = sketch_process(r, (Sketch){make, 1, 2, 1, .command = "gcc -MM a.c"});
    int64_t after = sketch_process(r, (Sketch){make, 3, 9, 6, .command = "gcc -c a.c"});
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->invocations->count, 4);
    assert_int_equal(invocation_of(profile, before)->parent, invocation_of(profile, after)->parent);
}

TEST(a_program_keeps_what_it_used_before_an_exec)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    int64_t process =
        sketch_process(r, (Sketch){0, 0, 10, 9, "env ./gen", .peak_rss_bytes = 30 * MIB});
    r->processes[process].usage.system_ns = sketch_ns(3);
    exec_after(r, process, 0, "./gen", 2 * MIB, 0.5);
    exec_after(r, process, 7, "gcc -c a.c", 400 * MIB, 6);
    g_autoptr(Profile) profile = profile_of(r);

    const Invocation *gcc = invocation_of(profile, process),
                     *gen = &profile->invocations->items[gcc->parent];
    assert_int_equal(profile->invocations->count, 3);
    assert_string_equal(gen->tool, "gen");
    assert_int_equal(gen->kind, KIND_OTHER);
    assert_int_equal(gen->usage.peak_rss_bytes, 400 * MIB);
    assert_int_equal(gen->usage.cpu_ns, sketch_ns(6));
    assert_int_equal(gen->weighted_ns, sketch_ns(7));
    assert_int_equal(gcc->usage.peak_rss_bytes, 30 * MIB);
    assert_int_equal(gcc->usage.cpu_ns, sketch_ns(3));
    assert_int_equal(gcc->weighted_ns, sketch_ns(3));
    assert_int_equal(profile->stages->total.system_ns, sketch_ns(3));
    assert_int_equal(profile->stages->peak_memory_bytes, 400 * MIB);

    g_autoptr(HelperIndex) index = helper_index_new(profile->invocations);
    g_autoptr(GArray) helpers = helpers_of(index, gen);
    assert_int_equal(helpers->len, 1);
    assert_int_equal(g_array_index(helpers, Helper, 0).wall_ns, sketch_ns(7));
    assert_memory_equal(&g_array_index(helpers, Helper, 0).usage, &gen->usage, sizeof(Usage));
}

TEST(what_a_fork_held_is_the_forking_programs)
{
    g_autoptr(Recording) r = sketch_new("./driver", 2, 2);
    int64_t child = sketch_process(r, (Sketch){0, 0, 2, 1, .peak_rss_bytes = MIB});
    exec_after(r, child, 1, "true", 400 * MIB, 0.5);
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(invocation_of(profile, 0)->usage.peak_rss_bytes, 400 * MIB);
    assert_int_equal(invocation_of(profile, child)->usage.peak_rss_bytes, MIB);
}

TEST(samples_give_a_peak_that_a_larger_program_hid)
{
    g_autoptr(Recording) r = sketch_new("./large", 3, 2);
    r->processes[0].usage = (Usage){.cpu_ns = sketch_ns(3), .peak_rss_bytes = MIB};
    exec_after(r, 0, 1, "./medium", 400 * MIB, 1);
    exec_after(r, 0, 2, "./small", UNKNOWN, 2);
    recording_append(r, TABLE_MEMORY_SAMPLE, &(MemorySample){sketch_ns(0.5), .bytes = 300 * MIB});
    recording_append(r, TABLE_MEMORY_SAMPLE, &(MemorySample){sketch_ns(1.5), .bytes = 100 * MIB});
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->invocations->count, 3);
    assert_int_equal(profile->invocations->items[0].usage.peak_rss_bytes, 400 * MIB);
    assert_int_equal(profile->invocations->items[1].usage.peak_rss_bytes, 100 * MIB);
    assert_int_equal(profile->invocations->items[2].usage.peak_rss_bytes, MIB);
}

TEST(a_daemon_leaves_the_compile_that_started_it)
{
    g_autoptr(Recording) r = sketch_new("make", 60, 2);
    int64_t client = sketch_run(r, 0, 0, 1, ".", "sccache gcc -c a.c");
    int64_t daemon = sketch_run(r, client, 0.5, 60, ".", nullptr);
    int64_t later = sketch_run(r, daemon, 30, 31, ".", "gcc -c b.c");
    int64_t linker = sketch_run(r, 0, 50, 51, ".", "mold -o app a.o");
    int64_t worker = sketch_run(r, linker, 50, 51.2, ".", nullptr);
    g_autoptr(Profile) profile = profile_of(r);
    assert_null(invocation_of(profile, daemon)->output);
    assert_string_equal(invocation_of(profile, later)->output, "/src/b.o");
    assert_ptr_equal(invocation_of(profile, worker), invocation_of(profile, linker));
}

TEST(a_driver_is_known_by_its_waiting)
{
    g_autoptr(Recording) r = sketch_new("make", 20, 2);
    int64_t waits = sketch_process(r, (Sketch){0, 0, 10, 0.2, .command = "python3 build.py"});
    sketch_run(r, waits, 0.2, 10, ".", "gcc -c a.c");
    int64_t works = sketch_process(r, (Sketch){0, 10, 20, 9.9, .command = "python3 gen.py"});
    sketch_run(r, works, 10, 20, ".", "gzip");
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(invocation_of(profile, waits)->kind, KIND_DRIVER);
    assert_int_equal(invocation_of(profile, works)->kind, KIND_OTHER);
}

TEST(lone_link_outweighs_parallel_compiles)
{
    g_autoptr(Recording) r = sketch_new("make -j16", 125, 16);
    int64_t inner = sketch_run(r, 0, 1, 124, ".", "make -C lib"), compile = NONE;
    for (int i = 0; i < 16; i++)
        compile = sketch_run(r, inner, 2, 62, "lib", "gcc -c a.c");
    int64_t link = sketch_run(r, inner, 62, 122, "lib", "gcc -o app a.o");
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(invocation_of(profile, compile)->weighted_ns, sketch_ns(3.75));
    assert_int_equal(invocation_of(profile, link)->weighted_ns, sketch_ns(60));
    assert_int_equal(invocation_of(profile, inner)->weighted_ns, sketch_ns(3));
    assert_int_equal(invocation_of(profile, 0)->weighted_ns, sketch_ns(2));
}

TEST(a_tee_or_an_idle_daemon_takes_no_time_from_the_work)
{
    g_autoptr(Recording) r = sketch_new("sh -c 'make | tee log'", 10, 2);
    int64_t make = sketch_run(r, 0, 0, 10, ".", "make");
    int64_t tee = sketch_run(r, 0, 0, 10, ".", "tee log");
    int64_t starter = sketch_run(r, make, 0, 1, ".", "./start-server");
    int64_t daemon = sketch_run(r, starter, 0.9, 10, ".", "./server");
    int64_t compile = sketch_run(r, make, 1, 5, ".", "gcc -c a.c");
    int64_t sleep = sketch_run(r, make, 3, 9, ".", "sleep 6");
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(invocation_of(profile, tee)->weighted_ns, 0);
    assert_in_range(invocation_of(profile, daemon)->weighted_ns, 0, sketch_ns(0.1));
    assert_int_equal(invocation_of(profile, compile)->weighted_ns, sketch_ns(3));
    assert_int_equal(invocation_of(profile, sleep)->weighted_ns, sketch_ns(5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrappers_and_helpers_fold_into_the_compiler),
        cmocka_unit_test(a_compiler_that_is_a_script_keeps_the_name_that_was_typed),
        cmocka_unit_test(a_cache_hit_is_still_a_compile),
        cmocka_unit_test(libtool_has_one_invocation_for_each_object),
        cmocka_unit_test(a_compiler_under_an_unknown_program_stands_alone),
        cmocka_unit_test(children_belong_to_the_program_that_forked_them),
        cmocka_unit_test(a_make_that_restarts_itself_is_no_inner_make),
        cmocka_unit_test(a_program_keeps_what_it_used_before_an_exec),
        cmocka_unit_test(what_a_fork_held_is_the_forking_programs),
        cmocka_unit_test(samples_give_a_peak_that_a_larger_program_hid),
        cmocka_unit_test(a_daemon_leaves_the_compile_that_started_it),
        cmocka_unit_test(a_driver_is_known_by_its_waiting),
        cmocka_unit_test(lone_link_outweighs_parallel_compiles),
        cmocka_unit_test(a_tee_or_an_idle_daemon_takes_no_time_from_the_work),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

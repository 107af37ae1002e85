/* Hits and misses, and what a cache's server runs for its clients. */
#include "base/clock.h"
#include "report/format/caches.h"
#include "report/format/warnings.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

#define assert_result(profile, process, expected) \
    assert_int_equal(invocation_of(profile, process)->cache_result, expected)

static void assert_line(const Profile *profile, const char *expected)
{
    g_autoptr(Document) document = document_new();
    caches_add_to_document(document, profile);
    assert_string_equal(document->len > 0 ? g_array_index(document, Block, 0).text : "", expected);
}

/* As `client` starts it: a fork of the program that it runs, which stays to the end. */
static int64_t start_server(Recording *r, int64_t client)
{
    double start_s = seconds_from_ns(r->processes[client].start_ns);
    int64_t starter = sketch_run(r, client, start_s, start_s + 0.1, "/usr/bin", "sccache");
    int64_t server = sketch_run(r, starter, start_s, seconds_from_ns(r->run.wall_ns), "", nullptr);
    sketch_run(r, server, start_s, start_s + 0.1, ".", "gcc -E /tmp/probe/testfile.c");
    return server;
}

TEST(ccache_is_judged_by_what_it_runs)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    int64_t direct = sketch_run(r, 0, 0, 1, ".", "ccache gcc -c a.c");
    int64_t checked = sketch_run(r, 0, 1, 2, ".", "ccache gcc -c b.c");
    sketch_run(r, checked, 1, 2, ".", "gcc --version");
    int64_t remote = sketch_run(r, 0, 2, 3, ".", "ccache gcc -c c.c");
    sketch_process(r, (Sketch){remote, 2, 3, 1, .command = "distcc gcc -c -o c.o c.c"});
    int64_t read_only = sketch_run(r, 0, 3, 4, ".", "ccache gcc -c d.c");
    sketch_run(r, read_only, 3, 3.5, ".", "gcc -E d.c");
    sketch_exec(r, read_only, 3.5, nullptr, "gcc -c d.c");
    int64_t passed_on = sketch_run(r, 0, 4, 5, ".", "ccache gcc e.c -o app");
    sketch_exec(r, passed_on, 4, nullptr, "gcc e.c -o app");
    int64_t link = sketch_run(r, 0, 5, 6, ".", "ccache gcc a.o -o app");
    sketch_exec(r, link, 5, nullptr, "gcc a.o -o app");
    g_autoptr(Profile) profile = profile_of(r);

    assert_result(profile, direct, CACHE_HIT);
    assert_result(profile, checked, CACHE_HIT);
    assert_result(profile, remote, CACHE_MISS);
    assert_result(profile, read_only, CACHE_MISS);
    assert_result(profile, passed_on, CACHE_UNCACHEABLE);
    assert_result(profile, link, CACHE_UNUSED);
    assert_line(profile, "ccache: 2 hits, 2 misses (1.0s of CPU), 1 uncacheable (10ms). "
                         "See `buildstat why`.");
}

TEST(a_cache_that_only_links_for_a_compiler_is_not_counted)
{
    g_autoptr(Recording) r = sketch_new("rustc main.rs", 2, 2);
    sketch_exec(r, sketch_run(r, 0, 1, 2, ".", nullptr), 1, nullptr, "cc a.o -o app")->cache =
        "ccache";
    g_autoptr(Profile) profile = profile_of(r);
    assert_null(caches_as_json(profile));
    assert_line(profile, "");
}

TEST(a_cache_counts_beneath_a_script_with_a_compilers_name)
{
    g_autoptr(Recording) r = sketch_new("/bin/sh bin/cc -c a.c", 1, 2);
    sketch_run(r, 0, 0, 1, ".", "ccache gcc -c a.c");
    g_autoptr(Profile) profile = profile_of(r);
    assert_line(profile, "ccache: 1 hit, no misses.");
}

TEST(a_comparison_says_where_the_hits_differ)
{
    g_autoptr(RunSet) warm = run_set_new("warm"), cold = run_set_new("cold");
    for (int is_cold = 0; is_cold < 2; is_cold++) {
        double wall_s = is_cold ? 10 : 0.1;
        g_autoptr(Recording) r = sketch_new("ccache gcc -c a.c", wall_s, 1);
        r->processes[0].usage.cpu_ns = sketch_ns(0.1);
        if (is_cold)
            sketch_process(r, (Sketch){0, 0.1, wall_s, 9.9, .command = "gcc -c -o a.o a.c"});
        g_autoptr(Profile) profile = profile_of(r);
        run_set_add(is_cold ? cold : warm, profile);
    }
    Comparison *comparison = comparison_new(warm, cold);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    warn_about_comparison(warnings, comparison);
    comparison_free(comparison);
    assert_int_equal(warnings->len, 1);
    assert_string_equal(warnings->pdata[0],
                        "A compiler cache answered 1 of the compiles in warm, and 0 in cold.");
}

TEST(no_hit_is_claimed_where_a_compiler_could_have_gone_unseen)
{
    for (int is_sampled = 0; is_sampled < 2; is_sampled++) {
        g_autoptr(Recording) r = sketch_new("make", 10, 2);
        int64_t alone = sketch_run(r, 0, 0, 1, ".", "ccache gcc -c a.c");
        int64_t miss = sketch_run(r, 0, 1, 2, ".", "ccache gcc -c b.c");
        sketch_run(r, miss, 1, 2, ".", "gcc -c -o b.o b.c");
        r->run.method = is_sampled ? "sample" : "bpf";
        r->run.lost_events = !is_sampled;
        r->processes[alone].wait_status = r->processes[miss].wait_status = is_sampled ? UNKNOWN : 0;
        r->processes[0].usage.cpu_ns = sketch_ns(1);
        g_autoptr(Profile) profile = profile_of(r);
        assert_result(profile, alone, CACHE_UNKNOWN);
        assert_line(profile,
                    is_sampled ? "ccache: at least 1 miss (20ms of CPU), hits unknown when sampled."
                               : "ccache: 1 miss (20ms of CPU), 1 unknown.");
    }
}

TEST(a_client_and_what_the_server_runs_for_it_are_one_invocation)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    r->run.files = FILES_ALL;
    int64_t plain = sketch_run(r, 0, 0, 5, ".", "sccache gcc -c a.c -o a.o");
    int64_t server = start_server(r, plain);
    int64_t shared = sketch_run(r, 0, 0, 5, ".", "sccache gcc -fPIC -c a.c -o pic.o");
    int64_t namesake = sketch_run(r, 0, 0, 5, "lib", "sccache gcc -c a.c -o a.o");
    int64_t lookup = sketch_run(r, server, 1, 2, ".", "gcc -x c -E a.c");
    int64_t compile = sketch_run(r, server, 2, 4, ".", "gcc -x c -c /src/a.c -o pic.o -fPIC");
    int64_t backend = sketch_run(r, compile, 2, 4, ".", "cc1 a.c");
    sketch_files(r, server, ACCESS_WROTE, "lib/a.o");
    int64_t link = sketch_run(r, 0, 5, 6, ".", "gcc lib/a.o -o app");
    g_autoptr(Profile) profile = profile_of(r);

    assert_int_equal(profile->invocations->count, 6);
    assert_ptr_equal(invocation_of(profile, lookup), invocation_of(profile, plain));
    assert_ptr_equal(invocation_of(profile, backend), invocation_of(profile, shared));
    assert_true(invocation_of(profile, server)->is_background);
    assert_result(profile, plain, CACHE_HIT);
    assert_result(profile, shared, CACHE_MISS);
    assert_result(profile, namesake, CACHE_HIT);

    size_t count;
    const Invocation *all = profile->invocations->items;
    const Need *needs = needs_of(profile->graph->needs, invocation_of(profile, link) - all, &count);
    assert_int_equal(count, 1);
    assert_ptr_equal(&all[needs[0].maker], invocation_of(profile, namesake));
}

TEST(clients_that_wait_for_the_server_are_not_capped_by_it)
{
    g_autoptr(Recording) r = sketch_new("make -j2", 8, 2);
    int64_t server = NONE;
    for (int i = 0; i < 8; i++) {
        double start_s = i - i % 2;
        g_autofree char *command = g_strdup_printf("sccache gcc -c %d.c", i);
        int64_t client = sketch_run(r, 0, start_s, start_s + 2, ".", command);
        server = i == 0 ? start_server(r, client) : server;
        sketch_process(r, (Sketch){server, start_s + 0.1, start_s + 2, 1.9,
                                   .command = command + strlen("sccache ")});
        Wait wait = {sketch_ns(start_s), sketch_ns(start_s + 2), client, WAIT_SOCKET,
                     .peer = server};
        recording_append(r, TABLE_WAIT, &wait);
    }
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->graph->caps->len, 0);
}

TEST(asking_rustc_about_a_crate_is_no_miss)
{
    g_autoptr(Recording) r = sketch_new("cargo build", 10, 2);
    int64_t probe = sketch_run(r, 0, 0, 1, ".", "sccache rustc -vV");
    int64_t server = start_server(r, probe);
    int64_t client = sketch_run(r, 0, 1, 3, ".", "sccache rustc lib.rs --emit=dep-info,link");
    sketch_run(r, server, 1, 2, ".", "rustc lib.rs --emit dep-info -o /tmp/deps.d");
    sketch_run(r, server, 2, 3, ".", "rustc lib.rs --emit=dep-info,link --print file-names");
    int64_t program = sketch_run(r, 0, 3, 5, ".", "sccache rustc main.rs");
    sketch_run(r, program, 3, 5, ".", "rustc main.rs");
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(invocation_of(profile, probe)->kind, KIND_OTHER);
    assert_result(profile, client, CACHE_HIT);
    assert_result(profile, program, CACHE_UNCACHEABLE);
}

TEST(a_compile_for_no_known_client_may_be_that_of_any_that_waited)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    int64_t waited = sketch_run(r, 0, 0, 3, ".", "sccache nvcc -c a.cu -o a.o");
    sketch_run(r, start_server(r, waited), 1, 2, ".", "gcc -c /tmp/a.cudafe1.cpp -o a.o");
    int64_t later = sketch_run(r, 0, 3, 4, ".", "sccache gcc -c b.c");
    g_autoptr(Profile) profile = profile_of(r);
    assert_result(profile, waited, CACHE_UNKNOWN);
    assert_result(profile, later, CACHE_HIT);
}

TEST(a_server_outside_the_build_gives_no_counts)
{
    g_autoptr(Recording) r = sketch_new("sccache gcc -c a.c", 1, 2);
    g_autoptr(Profile) profile = profile_of(r);
    g_autoptr(json_object) json = caches_as_json(profile);
    assert_null(json_object_object_get(json, "hits"));
    assert_null(json_object_object_get(json, "missed_cpu_s"));
    assert_line(profile, "sccache: hits and misses unknown, as its server was already running.");
}

TEST(one_server_in_the_build_does_not_vouch_for_another_outside)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    start_server(r, sketch_run(r, 0, 0, 1, ".", "sccache --start-server"));
    int64_t client = sketch_run(r, 0, 1, 5, ".", "sccache gcc -c a.c");
    Wait wait = {sketch_ns(2), sketch_ns(3), client, WAIT_SOCKET, UNKNOWN, "sccache"};
    recording_append(r, TABLE_WAIT, &wait);
    g_autoptr(Profile) profile = profile_of(r);
    assert_result(profile, client, CACHE_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ccache_is_judged_by_what_it_runs),
        cmocka_unit_test(a_cache_that_only_links_for_a_compiler_is_not_counted),
        cmocka_unit_test(a_cache_counts_beneath_a_script_with_a_compilers_name),
        cmocka_unit_test(a_comparison_says_where_the_hits_differ),
        cmocka_unit_test(no_hit_is_claimed_where_a_compiler_could_have_gone_unseen),
        cmocka_unit_test(a_client_and_what_the_server_runs_for_it_are_one_invocation),
        cmocka_unit_test(clients_that_wait_for_the_server_are_not_capped_by_it),
        cmocka_unit_test(asking_rustc_about_a_crate_is_no_miss),
        cmocka_unit_test(a_compile_for_no_known_client_may_be_that_of_any_that_waited),
        cmocka_unit_test(a_server_outside_the_build_gives_no_counts),
        cmocka_unit_test(one_server_in_the_build_does_not_vouch_for_another_outside),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

/* What is made of waits: their wording, daemons outside the build, and servers inside it. */
#include <signal.h>
#include <string.h>

#include "report/analysis/findings/findings.h"
#include "report/analysis/predict/remedies.h"
#include "report/format/findings.h"
#include "report/format/verdict_text.h"
#include "tests/unit/builds.h"
#include "tests/unit/conditions.h"
#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

static void add_wait(SketchedBuild *build, int64_t process, WaitKind kind, int64_t peer,
                     const char *object)
{
    const Process *row = &build->recording->processes[process];
    recording_append(build->recording, TABLE_WAIT,
                     &(Wait){row->start_ns, row->end_ns, process, kind, peer, object});
}

static void assert_gap_says(SketchedBuild *build, const char *words)
{
    conditions_until(build->recording, 10, (Conditions){});
    build_analyse(build);
    g_autoptr(GArray) findings = findings_find(build->profile, nullptr, 1);
    g_autofree char *gap = nullptr;
    for (guint i = 0; i < findings->len; i++) {
        if (g_str_equal(g_array_index(findings, Finding, i).id, "idle_gap"))
            gap = finding_text(&g_array_index(findings, Finding, i), false);
    }
    assert_non_null(strstr(gap ?: "", words));
}

TEST(an_idle_gap_says_what_was_waited_for)
{
    static const struct {
        WaitKind kind;
        const char *object;
        const char *words;
    } CASES[] = {
        {WAIT_TIMER, nullptr, "10s on a timer, in `fetch`"},
        {WAIT_LOCK, nullptr, "for a lock that another program held"},
        {WAIT_SOCKET, "sccache", "for a socket to sccache"},
        {WAIT_SOCKET, PEER_REMOTE, "for a socket to another host"},
        {WAIT_PIPE, nullptr, "for a pipe, in"},
        {WAIT_LOCK_HELD, "lock 1", "10s for `fetch`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = {sketch_new("make", 10, 2), nullptr};
        add_wait(&build, build_idler(&build, 0, 0, 10, "fetch"), CASES[i].kind, UNKNOWN,
                 CASES[i].object);
        assert_gap_says(&build, CASES[i].words);
    }
}

TEST(a_lock_is_held_by_the_command_that_its_shell_runs)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j2", 10, 2), nullptr};
    int64_t shell = build_idler(&build, 0, 0, 10, "sh -c 'locked gcc'");
    build_idler(&build, shell, 0, 10, "gcc -c a.c");
    add_wait(&build, build_idler(&build, 0, 0, 10, "pack"), WAIT_LOCK, shell, "lock 1");
    assert_gap_says(&build, "for a lock that gcc a.c held, in `pack`");
}

/* Ten seconds of make -j1: `client` sleeps for the first part in runs of a second, of which only
 * the first was seen to wait for `peer`. Compiles take the rest. */
static bool is_advised(const char *client, const char *peer, int asleep_s, double others)
{
    g_auto(SketchedBuild) build = {sketch_new("make -j1", 10, 4), nullptr};
    for (int i = 0; i < asleep_s; i++) {
        int64_t process = build_idler(&build, 0, i, i + 1, client);
        if (i == 0 && peer != nullptr)
            add_wait(&build, process, WAIT_SOCKET, UNKNOWN, peer);
    }
    for (int i = asleep_s; i < 10; i++)
        build_job(&build, 0, i, i + 1, "gcc -c %d.c", i);
    conditions_until(build.recording, asleep_s, (Conditions){.others = others});
    conditions_until(build.recording, 10, (Conditions){.used = 1});
    build_analyse(&build);
    bool advised = remedies_find(build.profile, false).count > 0;
    g_autofree char *evidence = verdict_evidence(build.profile);
    assert_int_equal(strstr(evidence, "nothing is predicted") == nullptr, advised);
    return advised;
}

TEST(work_that_was_not_seen_gets_no_remedy)
{
    assert_false(is_advised("ask", "served", 3, 1));
    assert_false(is_advised("ask", PEER_UNNAMED, 9, 0));
    assert_false(is_advised("cc -c a.c", PEER_REMOTE, 3, 0));
    assert_false(is_advised("gradle build", nullptr, 9, 0));
}

TEST(a_download_or_a_name_service_leaves_the_advice)
{
    assert_true(is_advised("id", "nscd", 1, 1));
    assert_true(is_advised("curl -O x", "squid", 3, 0));
    assert_true(is_advised("curl -O x", PEER_REMOTE, 8, 1));
    assert_true(is_advised("curl -O x", nullptr, 8, 1));
}

static void assert_bystander(SketchedBuild *build, int64_t server, bool expected)
{
    build_analyse(build);
    const Invocation *invocation = invocation_of(build->profile, server);
    assert_int_equal(invocation->is_background, expected);
    assert_int_equal(invocation->weighted_ns < sketch_ns(0.2), expected);
}

TEST(a_busy_faked_takes_no_time_and_brings_no_advice_on_jobs)
{
    g_auto(SketchedBuild) build = {sketch_new("sh fakeroot make", 10, 2), nullptr};
    int64_t starter = build_job(&build, 0, 0, 0.01, "faked-sysv");
    int64_t server = sketch_process(build.recording, (Sketch){starter, 0.005, 10, .cpu_s = 4.5});
    int64_t make = build_idler(&build, 0, 0.02, 10, "make");
    sketch_process(build.recording, (Sketch){make, 0.02, 10, 5.4, .command = "tar cf a.tar a"});
    conditions_until(build.recording, 10, (Conditions){.used = 1});
    assert_bystander(&build, server, true);
    Remedies remedies = remedies_find(build.profile, false);
    for (size_t i = 0; i < remedies.count; i++)
        assert_true(remedies.items[i].kind == REMEDY_CPU_SPEED || !remedies.items[i].gains);
    assert_int_not_equal(remedies.count, 0);
}

TEST(a_script_s_server_is_one_that_listens_or_is_told_to_stop)
{
    static const struct {
        const char *driver;
        int wait_status;
        bool listens, is_bystander;
    } CASES[] = {
        {"sh build.sh", SIGTERM, false, true},
        {"python3 build.py", 0, true, true},
        {"sh build.sh", 0, false, false},
        {"make -j2", 0, true, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(SketchedBuild) build = {sketch_new(CASES[i].driver, 10, 2), nullptr};
        int64_t server = build_idler(&build, 0, 0, 10, "server");
        build.recording->processes[server].wait_status = CASES[i].wait_status;
        if (CASES[i].listens)
            add_wait(&build, server, WAIT_SOCKET, UNKNOWN, PEER_ANY_CLIENT);
        build_job(&build, 0, 0.1, 9.95, "gcc -c a.c");
        assert_bystander(&build, server, CASES[i].is_bystander);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_gap_says_what_was_waited_for),
        cmocka_unit_test(a_lock_is_held_by_the_command_that_its_shell_runs),
        cmocka_unit_test(work_that_was_not_seen_gets_no_remedy),
        cmocka_unit_test(a_download_or_a_name_service_leaves_the_advice),
        cmocka_unit_test(a_busy_faked_takes_no_time_and_brings_no_advice_on_jobs),
        cmocka_unit_test(a_script_s_server_is_one_that_listens_or_is_told_to_stop),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

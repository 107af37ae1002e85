/* Adopted daemons: the evidence for one, and what the analyses make of its rows. */
#include "collectors/daemons/clients.h"
#include "collectors/daemons/evidence.h"
#include "report/analysis/check/check.h"
#include "report/analysis/predict/prediction.h"
#include "tests/unit/config_text.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"
#include "toolchains/daemons.h"
#include "toolchains/job_traits.h"

/* One look every 50 ms. Upper case has a request open: b is busy, q quiet, and s busy and shared.
 */
static bool is_adopted_after(const char *looks)
{
    Evidence evidence = {};
    for (; *looks != '\0'; looks++) {
        bool is_busy = g_ascii_tolower(*looks) != 'q';
        evidence_add(&evidence, (Reading){50 * NS_PER_MS, is_busy ? 50 * NS_PER_MS : 0, is_busy,
                                          g_ascii_isupper(*looks), *looks == 'S'});
    }
    return evidence_is_enough(&evidence);
}

TEST(only_a_peer_that_works_when_asked_and_then_rests_is_adopted)
{
    assert_true(is_adopted_after("BBBBBBqqq"));
    assert_false(is_adopted_after("BBBBBB"));
    assert_false(is_adopted_after("BBBBBBbbb"));
    assert_false(is_adopted_after("QQQQQQqqq"));
    assert_false(is_adopted_after("BBQQBBQQqqq"));
    assert_false(is_adopted_after("BBBBbbbbbbBBqqq"));
    assert_false(is_adopted_after("SSSSSSqqq"));
}

static bool is_matched(const char *directory, const char *command)
{
    static const char WORDS[] = "cache\0gcc\0-O2\0-c\0src/a.c\0";
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(client_free);
    Clients clients = {.items = items};
    clients_add(&clients, client_new(&(LiveProcess){.id = 1}, (Strings){"/src", 4},
                                     (Strings){WORDS, sizeof WORDS - 1}));
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    return clients_match(&clients, NS_PER_S, directory, words) != nullptr;
}

TEST(a_daemons_child_is_a_clients_by_its_directory_and_its_source)
{
    assert_true(is_matched("/src", "/usr/bin/gcc -x c -E src/a.c"));
    assert_false(is_matched("/other", "gcc -O2 -c src/a.c"));
    assert_false(is_matched("/src", "gcc -O2 -c src/b.c"));
    assert_false(is_matched("/src", "logrotate"));
}

static void sample_build(Recording *r, double time_s, double cpu_s)
{
    Sample *sample = sketch_sample(r, time_s);
    sample->process_cpu_ns = sketch_ns(cpu_s);
    sample->cpu_wait_ns = sample->running_threads = sample->blocked_threads = 0;
    sample->memory_bytes = MIB;
}

/* It has the host's memory and that many cores, and uses `cpu_s` evenly over the whole build. The
 * result is its last sample. */
static DaemonSample *adopt(Recording *r, int64_t process, int cpus, double cpu_s)
{
    Daemon daemon;
    row_clear(TABLE_DAEMON, &daemon);
    daemon.process = process;
    daemon.name = "server";
    daemon.allowed_cpus = cpus;
    daemon.memory_bytes = r->host.memory_bytes;
    recording_append(r, TABLE_DAEMON, &daemon);
    for (int i = 0; i <= 1; i++) {
        DaemonSample sample;
        row_clear(TABLE_DAEMON_SAMPLE, &sample);
        sample.process = process;
        sample.time_ns = i * r->run.wall_ns;
        sample.cpu_ns = i * sketch_ns(cpu_s);
        sample.memory_bytes = GIB;
        recording_append(r, TABLE_DAEMON_SAMPLE, &sample);
    }
    r->processes[process].wait_status = UNKNOWN;
    return &r->daemon_samples[r->daemon_sample_count - 1];
}

static void wait_for_server(Recording *r, int64_t process)
{
    const Process *client = &r->processes[process];
    recording_append(
        r, TABLE_WAIT,
        &(Wait){client->start_ns, client->end_ns, process, WAIT_SOCKET, UNKNOWN, "server"});
}

/* For 10 s on four cores, in which the daemon uses `own_s` itself, and `all_s` with its children.
 */
static Recording *one_request(int cpus, double own_s, double all_s)
{
    Recording *r = sketch_new("client", 10, 4);
    r->processes[0].usage.cpu_ns = r->run.reaped_cpu_ns = sketch_ns(0.1);
    for (int time_s = 1; time_s <= 10; time_s++)
        sample_build(r, time_s, 0.1);
    adopt(r, sketch_process(r, (Sketch){0, 0, 10, own_s, .command = "server"}), cpus, all_s);
    wait_for_server(r, 0);
    return r;
}

static double predicted_s(const Profile *profile, Machine machine)
{
    g_autoptr(Model) model = model_new(profile);
    return model_estimate(model, machine).wall_s;
}

TEST(a_daemons_use_is_in_the_totals_and_its_limits_decide_the_verdict)
{
    g_autoptr(Recording) r = one_request(2, 19, 19.9);
    g_autoptr(Profile) profile = profile_of(r);
    assert_near(seconds_from_ns(profile->stages->total.cpu_ns), 20);
    assert_near(seconds_from_ns(profile->stages->unattributed_cpu_ns), 0.9);
    assert_int_equal(profile->stages->peak_memory_bytes, GIB + MIB);
    assert_near(host_cpus(&r->host), 2);
    assert_int_equal(profile->verdicts->whole.bound, BOUND_CPU);
    assert_false(has_unseen_work(profile->verdicts));
    assert_within(predicted_s(profile, (Machine){.cpus = 1}), 20, 1);
}

/* The client uses 6 s of CPU, and the daemon 5 s. */
static Recording *busier_client()
{
    Recording *r = one_request(4, 5, 5);
    r->processes[0].usage.cpu_ns = r->run.reaped_cpu_ns = sketch_ns(6);
    for (size_t i = 0; i < r->sample_count; i++)
        r->samples[i].process_cpu_ns = r->samples[i].time_ns * 6 / 10;
    return r;
}

TEST(a_daemon_that_did_less_than_its_client_sets_the_limits_only_if_short_of_memory)
{
    for (int refaults = 0; refaults <= 1000; refaults += 1000) {
        g_autoptr(Recording) r = busier_client();
        r->daemons[0].memory_bytes = GIB;
        r->daemon_samples[1].memory_limit_hits = 1000;
        r->daemon_samples[1].refaults = refaults;
        sketch_finish(r);
        assert_int_equal(r->host.memory_bytes, refaults > 0 ? GIB : 16 * GIB);
    }
}

/* Four threads for half of the time, and one for the rest. */
TEST(a_program_whose_threads_come_and_go_takes_its_cpu_time_on_one_core)
{
    g_autoptr(Recording) r = sketch_new("java", 10, 2);
    r->processes[0].usage.cpu_ns = r->run.reaped_cpu_ns = sketch_ns(15);
    r->processes[0].usage.cpu_wait_ns = sketch_ns(10);
    for (int time_s = 1; time_s <= 10; time_s++) {
        sample_build(r, time_s, time_s + MIN(time_s, 5));
        r->samples[time_s - 1].cpu_wait_ns = sketch_ns(2 * MIN(time_s, 5));
    }
    g_autoptr(Profile) profile = profile_of(r);
    assert_within(predicted_s(profile, (Machine){.cpus = 1}), 15, 0.3);
    assert_within(predicted_s(profile, (Machine){.cpus = 4}), 7.5, 0.3);
}

TEST(a_daemon_that_slept_or_did_much_for_others_leaves_no_prediction)
{
    g_autoptr(Recording) slept = one_request(4, 1, 1);
    g_autoptr(Profile) of_slept = profile_of(slept);
    assert_true(has_unseen_work(of_slept->verdicts));

    g_autoptr(Recording) shared = one_request(4, 9, 9);
    shared->daemon_samples[1].shared_ns = sketch_ns(5);
    shared->daemon_samples[1].unsure_cpu_ns = sketch_ns(8);
    g_autoptr(Profile) of_shared = profile_of(shared);
    assert_true(of_shared->verdicts->outside.daemon.is_shared);
    assert_near(seconds_from_ns(of_shared->stages->total.cpu_ns), 9.1);
}

/* Four clients at a time, of which the daemon serves one, for a second each. */
static Recording *queued_requests(bool runs_compilers)
{
    enum { COUNT = 12, SLOTS = 4 };
    Recording *r = sketch_new("make -j4", COUNT, 4);
    r->processes[0].usage.cpu_ns = 0;
    int64_t clients[COUNT];
    for (int i = 0; i < COUNT; i++) {
        g_autofree char *command = g_strdup_printf("client gcc -c %d.c -o %d.o", i, i);
        clients[i] =
            sketch_process(r, (Sketch){0, MAX(i - SLOTS + 1, 0), i + 1, 0, .command = command});
        wait_for_server(r, clients[i]);
        sample_build(r, i + 1, 0);
    }
    int64_t server = sketch_process(
        r, (Sketch){clients[0], 0, COUNT, runs_compilers ? 0 : COUNT, .command = "server"});
    adopt(r, server, 4, COUNT)->has_more_clients = true;
    for (int i = 0; runs_compilers && i < COUNT; i++) {
        g_autofree char *command = g_strdup_printf("gcc -c %d.c -o %d.o", i, i);
        int64_t gcc = sketch_process(r, (Sketch){server, i, i + 1, 1, .command = command});
        recording_append(r, TABLE_SERVED, &(Served){gcc, clients[i]});
    }
    for (size_t i = 0; i < r->process_count; i++)
        r->processes[i].usage.cpu_wait_ns = 0;
    return r;
}

TEST(a_servers_own_parallelism_limits_what_more_jobs_gain)
{
    for (int runs_compilers = false; runs_compilers <= true; runs_compilers++) {
        g_autoptr(Recording) r = queued_requests(runs_compilers);
        g_autoptr(Profile) profile = profile_of(r);
        assert_int_equal(profile->verdicts->serial.cause, SERIAL_LIMIT);
        assert_within(predicted_s(profile, (Machine){16, .slots = 16}), 12, 1);
        assert_within(predicted_s(profile, (Machine){1, .slots = 1}), 12, 1);
    }
}

/* One that was named with --attach is a child of the build tool, and has none of its slots. */
TEST(a_daemon_beneath_make_takes_no_slot)
{
    g_autoptr(Recording) r = sketch_new("make -j2", 4, 2);
    int64_t first = sketch_process(r, (Sketch){0, 0, 2, 0, .command = "client gcc -c a.c"});
    int64_t server = sketch_process(r, (Sketch){0, 0.1, 4, 3, .command = "server"});
    int64_t second = sketch_process(r, (Sketch){0, 2, 4, 0, .command = "client gcc -c b.c"});
    wait_for_server(r, first);
    wait_for_server(r, second);
    sample_build(r, 4, 0);
    adopt(r, server, 2, 3)->has_more_clients = true;
    g_autoptr(Profile) profile = profile_of(r);
    const Graph *graph = profile->graph;
    const Job *job =
        &graph->jobs[graph->job_of_invocation[profile->invocations->of_process[server]]];
    assert_int_equal(job->pool, NONE);
    assert_int_equal(graph->pools[graph->main_pool].peak_jobs, 1);
}

TEST(a_budget_is_unchecked_where_a_daemons_work_was_not_seen)
{
    g_autoptr(Recording) r = one_request(4, 1, 1);
    g_autoptr(Profile) profile = profile_of(r);
    g_autoptr(Config) config = config_from_text("budget: {wall: 1h, cpu: 1h}", -1, nullptr);
    g_autoptr(Check) check = check_build(profile, config->limits, nullptr);
    assert_int_equal(g_array_index(check->results, LimitResult, 0).outcome, OUTCOME_KEPT);
    assert_int_equal(g_array_index(check->results, LimitResult, 1).outcome, OUTCOME_UNSEEN_WORK);
}

/* Two clients at a time, for each of which the daemon computes for 1 s and queues for 3 s. */
static Recording *crowded_server(bool is_attached)
{
    enum { COUNT = 6, EACH_S = 4, WALL_S = COUNT / 2 * EACH_S };
    Recording *r = sketch_new("make -j2", WALL_S, 2);
    r->processes[0].usage.cpu_ns = 0;
    for (int i = 0; i < COUNT; i++) {
        int start_s = i / 2 * EACH_S;
        wait_for_server(
            r, sketch_process(r, (Sketch){0, start_s, start_s + EACH_S, 0, .command = "client"}));
    }
    for (int time_s = 1; time_s <= WALL_S; time_s++) {
        sample_build(r, time_s, 0);
        r->samples[time_s - 1].cores_busy_ns = sketch_ns(2 * time_s);
        r->samples[time_s - 1].cores_idle_ns = 0;
    }
    int64_t server =
        sketch_process(r, (Sketch){is_attached ? 0 : 1, 0, WALL_S, COUNT, .command = "server"});
    for (size_t i = 0; i < r->process_count; i++)
        r->processes[i].usage.cpu_wait_ns = 0;
    DaemonSample *last = adopt(r, server, 2, COUNT);
    last->has_more_clients = true;
    last->cpu_wait_ns = r->processes[server].usage.cpu_wait_ns = sketch_ns(COUNT * (EACH_S - 1));
    last[-1].cpu_wait_ns = 0;
    return r;
}

TEST(a_servers_wait_for_a_core_is_not_replayed_as_its_clients_sleep)
{
    for (int is_attached = false; is_attached <= true; is_attached++) {
        g_autoptr(Recording) r = crowded_server(is_attached);
        g_autoptr(Profile) profile = profile_of(r);
        assert_within(predicted_s(profile, (Machine){2, .quiet = true}), 3, 0.3);
        assert_within(predicted_s(profile, (Machine){1, .quiet = true}), 6, 0.3);
    }
}

static bool is_test(const char *command)
{
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    return may_run_tests(words);
}

TEST(a_test_is_known_by_its_runner_its_goal_or_its_name)
{
    assert_true(is_test("ctest -Q"));
    assert_true(is_test("python3 -m unittest test_db"));
    assert_true(is_test("sh tests/run-tests.sh"));
    assert_true(is_test("build/db_test"));
    assert_true(is_test("make -sf db.mk test"));
    assert_true(is_test("make all check install"));
    assert_false(is_test("make -sf test all"));
    assert_false(is_test("python3 client.py test_db.c"));
    assert_false(is_test("gcc test.c -o test"));
    assert_false(is_test(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_daemon_beneath_make_takes_no_slot),
        cmocka_unit_test(a_budget_is_unchecked_where_a_daemons_work_was_not_seen),
        cmocka_unit_test(only_a_peer_that_works_when_asked_and_then_rests_is_adopted),
        cmocka_unit_test(a_daemons_child_is_a_clients_by_its_directory_and_its_source),
        cmocka_unit_test(a_daemons_use_is_in_the_totals_and_its_limits_decide_the_verdict),
        cmocka_unit_test(a_daemon_that_slept_or_did_much_for_others_leaves_no_prediction),
        cmocka_unit_test(
            a_daemon_that_did_less_than_its_client_sets_the_limits_only_if_short_of_memory),
        cmocka_unit_test(a_program_whose_threads_come_and_go_takes_its_cpu_time_on_one_core),
        cmocka_unit_test(a_servers_own_parallelism_limits_what_more_jobs_gain),
        cmocka_unit_test(a_servers_wait_for_a_core_is_not_replayed_as_its_clients_sleep),
        cmocka_unit_test(a_test_is_known_by_its_runner_its_goal_or_its_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

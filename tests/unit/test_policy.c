/* The policy, on a simulated machine. BUILDSTAT_SEEDS sets how many random builds it governs. */
#include "scheduling/policy.h"

#include <stdlib.h>

#include "base/clock.h"
#include "scheduling/plan.h"
#include "tests/unit/unit.h"

constexpr int64_t MIB = 1 << 20;
constexpr int64_t STEP_NS = 10 * NS_PER_MS;
constexpr int64_t MEMORY_BYTES = 1024 * MIB;
/* What the governor keeps back. */
constexpr int64_t MARGIN_BYTES = MEMORY_BYTES / 32;
enum { MAX_JOBS = 100 };

typedef struct SimulatedJob {
    GovernedJob status;
    double rank;
    int64_t peak_bytes;
    int64_t added_bytes; /* to that, since the history was made */
    double length_s;
    double cores;
    double ramp;                        /* the share of its life over which it grows */
    double tail;                        /* the last share of its life, in which it is small */
    double past_ramp;                   /* as the history has it; 0 where it does not */
    const struct SimulatedJob *awaited; /* it cannot get past half-way until that has ended */
    double done_s, started_s, ended_s;  /* the last is 0 until then */
    int pauses;
} SimulatedJob;

typedef struct {
    uint32_t seed;
    GRand *random; /* null unless the build is a random one */
    SimulatedJob jobs[MAX_JOBS];
    int count, slots;
    double cores;
    bool has_history;

    SimulatedJob *live[MAX_JOBS]; /* by falling rank */
    int live_count, offered_count;
    int64_t now_ns, most_bytes;
    double most_cores;
} Simulation;

static SimulatedJob *add_jobs(Simulation *build, int count, int64_t peak_mib, double length_s,
                              double cores)
{
    for (int i = 0; i < count; i++)
        build->jobs[build->count++] = (SimulatedJob){
            .peak_bytes = peak_mib * MIB, .length_s = length_s, .cores = cores, .ramp = 1};
    return &build->jobs[build->count - count];
}

static Resources resources_of(const Simulation *build)
{
    return (Resources){MEMORY_BYTES - MARGIN_BYTES, build->cores, MARGIN_BYTES};
}

static Expectation figures_of(const SimulatedJob *job)
{
    int64_t length_ns = (int64_t)(job->length_s * NS_PER_S);
    return (Expectation){job->peak_bytes,
                         length_ns,
                         length_ns,
                         job->cores,
                         true,
                         .growth_bytes = job->past_ramp > 0 ? job->peak_bytes : 0,
                         .ramp_ns = (int64_t)(job->past_ramp * (double)length_ns)};
}

/* All jobs are kin. */
static JobKeys keys_of(const Simulation *build, const SimulatedJob *job)
{
    return (JobKeys){.command = 1 + (job - build->jobs), .files = 1 + (job - build->jobs)};
}

/* The driver starts one job at a time, while it has a slot. */
static bool offer_job(Simulation *build, const Plan *plan)
{
    if (build->offered_count == build->count || build->live_count == build->slots)
        return false;
    SimulatedJob *job = &build->jobs[build->offered_count++];
    job->status = (GovernedJob){plan_look_up(plan, keys_of(build, job)).figures, JOB_HELD,
                                .may_hold = true, .may_pause = true, .arrived_ns = build->now_ns};
    job->rank = policy_rank(&job->status, resources_of(build));
    int at = build->live_count++;
    for (; at > 0 && build->live[at - 1]->rank < job->rank; at--)
        build->live[at] = build->live[at - 1];
    build->live[at] = job;
    return true;
}

static void decide(Simulation *build)
{
    JobState next[MAX_JOBS];
    const GovernedJob *statuses[MAX_JOBS];
    for (int i = 0; i < build->live_count; i++)
        statuses[i] = &build->live[i]->status;
    policy_decide(statuses, build->live_count, resources_of(build), next);
    bool any_runs = build->live_count == 0;
    for (int i = 0; i < build->live_count; i++) {
        SimulatedJob *job = build->live[i];
        assert_true(next[i] != JOB_HELD || job->status.state == JOB_HELD);
        if (job->status.state == JOB_HELD)
            job->started_s = seconds_from_ns(build->now_ns);
        job->pauses += next[i] == JOB_PAUSED && job->status.state != JOB_PAUSED;
        job_set_state(&job->status, next[i], build->now_ns);
        any_runs |= next[i] == JOB_RUNNING;
    }
    assert_true(any_runs);
}

static void run_one_step(Simulation *build)
{
    double wanted_cores = 0;
    for (int i = 0; i < build->live_count; i++)
        wanted_cores += build->live[i]->status.state == JOB_RUNNING ? build->live[i]->cores : 0;
    build->most_cores = MAX(build->most_cores, wanted_cores);
    double speed = wanted_cores > build->cores ? build->cores / wanted_cores : 1;
    build->now_ns += STEP_NS;
    int64_t total_bytes = 0;
    for (int i = 0; i < build->live_count; i++) {
        SimulatedJob *job = build->live[i];
        bool runs = job->status.state == JOB_RUNNING;
        bool waits = job->awaited != nullptr && job->awaited->ended_s == 0 &&
                     job->done_s >= job->length_s / 2;
        job->done_s += runs && !waits ? speed * seconds_from_ns(STEP_NS) : 0;
        double grown = MIN(job->done_s / (job->ramp * job->length_s), 1);
        if (job->done_s > (1 - job->tail) * job->length_s && job->tail > 0)
            grown = 0.05 * job->done_s / job->length_s;
        Observation seen = {STEP_NS, runs ? (int64_t)(job->cores * STEP_NS) : 0,
                            .bytes =
                                (int64_t)(grown * (double)(job->peak_bytes + job->added_bytes))};
        job_observe(&job->status, seen, build->now_ns);
        total_bytes += seen.bytes;
    }
    build->most_bytes = MAX(build->most_bytes, total_bytes);
}

static void remove_ended(Simulation *build, Plan *plan)
{
    int kept = 0;
    for (int i = 0; i < build->live_count; i++) {
        SimulatedJob *job = build->live[i];
        if (job->done_s < job->length_s - 1e-6) {
            build->live[kept++] = job;
            continue;
        }
        job->ended_s = seconds_from_ns(build->now_ns);
        plan_learn(plan, keys_of(build, job), figures_of(job));
    }
    bool has_news = kept < build->live_count;
    build->live_count = kept;
    for (int i = 0; i < kept && has_news; i++) {
        if (build->live[i]->status.state == JOB_HELD)
            build->live[i]->status.expected =
                plan_look_up(plan, keys_of(build, build->live[i])).figures;
    }
}

/* Returns the wall time. The test fails if ever no job runs, or if the build does not end. */
static double simulate(Simulation *build)
{
    g_autoptr(Plan) plan = plan_new();
    for (int i = 0; i < build->count && build->has_history; i++)
        plan_add(plan, keys_of(build, &build->jobs[i]),
                 (PlannedJob){.figures = figures_of(&build->jobs[i])});
    while (build->offered_count < build->count || build->live_count > 0) {
        assert_true(build->now_ns < 6 * 3600 * NS_PER_S);
        do
            decide(build);
        while (offer_job(build, plan));
        run_one_step(build);
        remove_ended(build, plan);
    }
    return seconds_from_ns(build->now_ns);
}

/* Mostly small jobs, and a few that take up to `most_mib`. */
static Simulation *random_build(uint32_t seed, int most_mib)
{
    Simulation *build = g_new0(Simulation, 1);
    GRand *random = build->random = g_rand_new_with_seed(build->seed = seed);
    build->slots = g_rand_int_range(random, 16, 65);
    build->cores = 2 << g_rand_int_range(random, 0, 3);
    bool computes = g_rand_int_range(random, 0, 4) == 0;
    for (int i = g_rand_int_range(random, 20, 60); i > 0; i--) {
        bool is_large = g_rand_int_range(random, 0, 10) == 0;
        int mib =
            is_large ? g_rand_int_range(random, 150, most_mib) : g_rand_int_range(random, 8, 80);
        double length_s = g_rand_int_range(random, is_large ? 50 : 20, is_large ? 150 : 80) / 100.0;
        add_jobs(build, 1, mib, length_s, computes ? 1 : 0.05)->ramp =
            g_rand_double_range(random, 0.4, 1);
    }
    return build;
}

static void simulation_free(Simulation *build)
{
    g_rand_free(build->random);
    g_free(build);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

static uint32_t seed_count(void)
{
    return (uint32_t)strtoul(g_getenv("BUILDSTAT_SEEDS") ?: "40", nullptr, 10);
}

static void assert_within_memory(const Simulation *build, int64_t limit_bytes)
{
    if (build->most_bytes > limit_bytes)
        fail_msg("seed %u needs %d MiB", build->seed, (int)(build->most_bytes / MIB));
}

static int count_pauses(const Simulation *build)
{
    int pauses = 0;
    for (int i = 0; i < build->count; i++)
        pauses += build->jobs[i].pauses;
    return pauses;
}

/* For any schedule that sets each job's peak aside while it runs. */
static double lower_bound_s(const Simulation *build)
{
    double longest_s = 0, memory_s = 0, cpu_s = 0;
    for (const SimulatedJob *job = build->jobs; job < build->jobs + build->count; job++) {
        longest_s = MAX(longest_s, job->length_s);
        memory_s += job->length_s * (double)job->peak_bytes / MEMORY_BYTES;
        cpu_s += job->length_s * job->cores / build->cores;
    }
    return MAX(longest_s, MAX(memory_s, cpu_s));
}

TEST(known_jobs_never_exceed_the_memory_nor_are_paused_for_it)
{
    double ratios = 0;
    for (uint32_t seed = 0; seed < seed_count(); seed++) {
        g_autoptr(Simulation) build = random_build(seed, 950);
        build->has_history = true;
        ratios += simulate(build) / lower_bound_s(build);
        assert_within_memory(build, MEMORY_BYTES - MARGIN_BYTES);
        for (int i = 0; i < build->count; i++)
            assert_true(build->jobs[i].pauses == 0 || build->jobs[i].cores == 1);
    }
    assert_true(ratios / seed_count() < 1.3);
}

static void give_history_of_growth(Simulation *build)
{
    build->has_history = true;
    for (int i = 0; i < build->count; i++)
        build->jobs[i].past_ramp = build->jobs[i].ramp;
}

TEST(jobs_whose_growth_is_known_use_each_others_room)
{
    double ratios = 0;
    for (uint32_t seed = 0; seed < seed_count(); seed++) {
        g_autoptr(Simulation) build = random_build(seed, 950);
        give_history_of_growth(build);
        ratios += simulate(build) / lower_bound_s(build);
        assert_within_memory(build, MEMORY_BYTES - MARGIN_BYTES);
    }
    assert_true(ratios / seed_count() < 1.15);
}

TEST(a_history_that_is_wrong_about_growth_costs_only_pauses)
{
    int pauses = 0;
    for (uint32_t seed = 0; seed < seed_count(); seed++) {
        g_autoptr(Simulation) build = random_build(seed, 950);
        build->has_history = true;
        for (int i = 0; i < build->count; i++) {
            build->jobs[i].past_ramp = 1;
            build->jobs[i].ramp = g_rand_double_range(build->random, 0.3, 1);
        }
        simulate(build);
        assert_within_memory(build, MEMORY_BYTES);
        pauses += count_pauses(build);
    }
    assert_true(pauses > 0);
}

TEST(two_jobs_that_do_not_fit_together_overlap_while_the_second_is_small)
{
    for (int added_mib = 0; added_mib <= 80; added_mib += 80) {
        Simulation build = {.slots = 8, .cores = 2};
        SimulatedJob *first = add_jobs(&build, 2, 660, 10, 1);
        first->added_bytes = added_mib * MIB;
        give_history_of_growth(&build);
        assert_true(simulate(&build) < 18);
        assert_int_equal(first->pauses, 0);
        assert_within_memory(&build, MEMORY_BYTES - MARGIN_BYTES);
    }
}

TEST(a_job_that_is_past_its_peak_leaves_its_room_to_the_next)
{
    Simulation build = {.slots = 8, .cores = 2, .has_history = true};
    SimulatedJob *first = add_jobs(&build, 2, 660, 10, 1);
    first->ramp = first->tail = 0.5;
    assert_within(simulate(&build), 15, 0.1);
    assert_int_equal(first->pauses, 0);
}

TEST(unknown_jobs_of_up_to_three_quarters_of_the_memory_never_exceed_it)
{
    int pauses = 0;
    for (uint32_t seed = 0; seed < seed_count(); seed++) {
        g_autoptr(Simulation) build = random_build(seed, 750);
        simulate(build);
        assert_within_memory(build, MEMORY_BYTES);
        pauses += count_pauses(build);
    }
    assert_true(pauses > 0);
}

/* They may spin or sleep meanwhile, and may not fit beside the job that they wait for. */
TEST(jobs_that_wait_for_each_other_all_end)
{
    for (uint32_t seed = 0; seed < seed_count() / 4; seed++) {
        g_autoptr(Simulation) build = random_build(seed, 950);
        build->has_history = g_rand_boolean(build->random);
        build->count = build->slots = 12;
        for (int i = 0; i < 3; i++) {
            build->jobs[i].awaited =
                &build->jobs[g_rand_int_range(build->random, i + 1, build->count)];
            build->jobs[i].cores = g_rand_int_range(build->random, 0, 2);
        }
        simulate(build);
        assert_true(build->jobs[0].ended_s > build->jobs[0].awaited->ended_s);
    }
}

TEST(small_jobs_fill_the_gaps_beside_large_ones)
{
    for (int has_history = 0; has_history < 2; has_history++) {
        Simulation build = {.slots = 64, .cores = 2, .has_history = has_history};
        add_jobs(&build, 6, 400, 1, 0.2);
        add_jobs(&build, 60, 20, 0.5, 0.02);
        /* Two at a time would take 18 s. */
        assert_true(simulate(&build) < (has_history ? 4.6 : 8));
        assert_within_memory(&build, MEMORY_BYTES);
    }
}

TEST(a_stream_of_small_jobs_does_not_starve_a_large_one)
{
    Simulation build = {.slots = 16, .cores = 8, .has_history = true};
    for (int i = 0; i < 10; i++)
        add_jobs(&build, 1, 90, 0.1 + 0.1 * i, 0);
    const SimulatedJob *large = add_jobs(&build, 1, 900, 0.5, 0);
    add_jobs(&build, 80, 90, 0.7, 0);
    simulate(&build);
    assert_true(large->started_s < 1.1);
}

TEST(the_longest_job_does_not_wait_for_those_offered_before_it)
{
    Simulation build = {.slots = 64, .cores = 2, .has_history = true};
    add_jobs(&build, 10, 10, 0.5, 1);
    const SimulatedJob *longest = add_jobs(&build, 1, 10, 5, 1);
    assert_within(simulate(&build), 5, 0.05);
    assert_true(longest->started_s == 0 && longest->pauses == 0);
}

TEST(only_jobs_that_compute_wait_for_a_core)
{
    for (int has_history = 0; has_history < 2; has_history++) {
        Simulation busy = {.slots = 64, .cores = 4, .has_history = has_history}, idle = busy;
        add_jobs(&busy, 16, 10, 1, 1);
        assert_within(simulate(&busy), 4, 0.05);
        assert_near(busy.most_cores, 4);
        add_jobs(&idle, 8, 10, 1, 0.01);
        assert_within(simulate(&idle), 1, 0.1);
    }
}

TEST(a_job_larger_than_the_memory_runs_alone)
{
    Simulation build = {.slots = 8, .cores = 8, .has_history = true};
    add_jobs(&build, 3, 2000, 1, 1);
    assert_within(simulate(&build), 3, 0.05);
    assert_int_equal(build.most_bytes, 2000 * MIB);
}

/* The first job polls for the second's output, with half of its memory. */
static double wait_for_held_job_s(int64_t first_mib, int64_t second_mib, bool has_history)
{
    Simulation build = {.slots = 2, .cores = 2, .has_history = has_history};
    SimulatedJob *first = add_jobs(&build, 1, first_mib, 1, 0);
    first->awaited = add_jobs(&build, 1, second_mib, 1, 0);
    simulate(&build);
    return first->awaited->ended_s - 1.5;
}

TEST(a_job_that_sleeps_makes_way_as_soon_as_that_is_safe)
{
    for (int has_history = 0; has_history < 2; has_history++)
        assert_true(wait_for_held_job_s(600, 600, has_history) < 0.6);
    /* The second fits only with the margin, and then not at all. */
    assert_within(wait_for_held_job_s(600, 700, true), 3.5, 1);
    assert_true(wait_for_held_job_s(600, 800, true) > 300);
}

static Stall stall_after(int seconds, GovernedJob job, Observation seen)
{
    job.state = JOB_RUNNING;
    seen.elapsed_ns = NS_PER_S / 10;
    for (int64_t now_ns = 0; now_ns < seconds * NS_PER_S; now_ns += seen.elapsed_ns)
        job_observe(&job, seen, now_ns);
    return job_stall(&job);
}

TEST(what_a_job_is_doing_sets_how_long_it_is_waited_for)
{
    GovernedJob unknown = {}, long_known = {.expected.length_ns = 3600 * NS_PER_S};
    Observation asleep = {}, busy = {.runnable_ns = NS_PER_S / 10};
    assert_int_equal(stall_after(3, long_known, (Observation){.waits_for_peer = true}),
                     STALL_LOSES_ALL);
    assert_int_equal(stall_after(1, unknown, asleep), STALL_LOSES_GROWTH);
    assert_int_equal(stall_after(200, unknown, asleep), STALL_LOSES_MARGIN);
    assert_int_equal(stall_after(400, unknown, asleep), STALL_LOSES_ALL);
    assert_int_equal(stall_after(3000, long_known, asleep), STALL_LOSES_MARGIN);
    assert_int_equal(stall_after(3000, unknown, busy), STALL_LOSES_MARGIN);
    assert_int_equal(stall_after(3000, long_known, busy), STALL_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_jobs_never_exceed_the_memory_nor_are_paused_for_it),
        cmocka_unit_test(jobs_whose_growth_is_known_use_each_others_room),
        cmocka_unit_test(a_history_that_is_wrong_about_growth_costs_only_pauses),
        cmocka_unit_test(two_jobs_that_do_not_fit_together_overlap_while_the_second_is_small),
        cmocka_unit_test(a_job_that_is_past_its_peak_leaves_its_room_to_the_next),
        cmocka_unit_test(unknown_jobs_of_up_to_three_quarters_of_the_memory_never_exceed_it),
        cmocka_unit_test(jobs_that_wait_for_each_other_all_end),
        cmocka_unit_test(small_jobs_fill_the_gaps_beside_large_ones),
        cmocka_unit_test(a_stream_of_small_jobs_does_not_starve_a_large_one),
        cmocka_unit_test(the_longest_job_does_not_wait_for_those_offered_before_it),
        cmocka_unit_test(only_jobs_that_compute_wait_for_a_core),
        cmocka_unit_test(a_job_that_sleeps_makes_way_as_soon_as_that_is_safe),
        cmocka_unit_test(what_a_job_is_doing_sets_how_long_it_is_waited_for),
        cmocka_unit_test(a_job_larger_than_the_memory_runs_alone),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

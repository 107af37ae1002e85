#include <math.h>

#include "report/analysis/predict/remedies.h"
#include "report/analysis/predict/safe_slots.h"
#include "tests/unit/builds.h"
#include "tests/unit/unit.h"

static Prediction predict(const SketchedBuild *build, Machine machine)
{
    g_autoptr(Model) model = model_new(build->profile);
    return model_predict(model, machine);
}

/* Stands in for the verdict, whose own tests cover how it gets there. */
static void set_shares(SketchedBuild *build, Bound bound, double share)
{
    Verdict verdict = {bound, .shares = {[BOUND_CPU] = 1 - share}};
    verdict.shares[bound] = share;
    verdicts_to_change(build->profile)->whole = verdict;
    Slice slice = {.end_ns = build->recording->run.wall_ns, .verdict = verdict};
    Timeline *timeline = &verdicts_to_change(build->profile)->timeline;
    timeline->slices[0] = slice;
    timeline->count = 1;
    timeline->lost = (Losses){};
    *(bound == BOUND_DISK ? &timeline->lost.disk_ns : &timeline->lost.memory_ns) =
        llround(share * (double)slice.end_ns);
}

TEST(any_recording_of_a_build_predicts_the_others)
{
    static const struct {
        int jobs;
        int cpus;
        double wall_s;
    } RUNS[] = {{1, 2, 18}, {2, 2, 10}, {8, 2, 10}, {2, 1, 18}, {4, 8, 6}, {16, 16, 3}};
    for (size_t from = 0; from < G_N_ELEMENTS(RUNS); from++) {
        g_auto(SketchedBuild) build = build_flat(16, RUNS[from].jobs, RUNS[from].cpus);
        build_analyse(&build);
        for (size_t to = 0; to < G_N_ELEMENTS(RUNS); to++) {
            Machine machine = {.cpus = RUNS[to].cpus, .slots = RUNS[to].jobs};
            assert_near(predict(&build, machine).wall_s, RUNS[to].wall_s);
        }
        assert_near(predict(&build, (Machine){.cpus = 0.5, .slots = 2}).wall_s, 36);
        assert_near(predict(&build, (Machine){.cpus = 2, .cpu_speed = 2, .slots = 2}).wall_s, 5);
    }
}

TEST(more_cores_raise_only_a_j_that_filled_the_old_ones)
{
    g_auto(SketchedBuild) filled = build_flat(16, 2, 2);
    g_auto(SketchedBuild) unfilled = build_flat(16, 1, 2);
    build_analyse(&filled);
    build_analyse(&unfilled);
    assert_int_equal(predict(&filled, (Machine){.cpus = 8}).machine.slots, 8);
    assert_int_equal(predict(&filled, (Machine){.cpus = 1}).machine.slots, 2);
    assert_int_equal(predict(&unfilled, (Machine){.cpus = 8}).machine.slots, 1);
}

TEST(the_curve_has_its_knee_where_the_jobs_run_out)
{
    g_auto(SketchedBuild) build = build_flat(16, 1, 2);
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    Curve curve = model_curve(model);
    assert_near(curve.points[0].wall_s, 18);
    assert_near(curve.points[CURVE_POINT_COUNT - 1].wall_s, 3);
    assert_near(curve.points[curve.knee].machine.cpus, 16);
}

TEST(unknown_jobs_run_one_by_one_leave_the_range_wide)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 8, 1)};
    for (int i = 0; i < 8; i++)
        build_idler(&build, 0, i, i + 1, "sleep 1");
    build_analyse(&build);
    Prediction prediction = predict(&build, (Machine){.slots = 8});
    assert_true(prediction.low_s <= 1 && prediction.high_s >= 8);
}

TEST(unknown_jobs_that_were_seen_to_wait_are_not_taken_as_independent)
{
    double wide_s[2];
    for (int waits = 0; waits < 2; waits++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make -j4", 14, 1)};
        for (int i = 0; i < 40; i++)
            build_idler(&build, 0, floor(i / 4.0), floor(i / 4.0) + 1, "sleep 1");
        build_idler(&build, 0, 10, 14, "sleep 4");
        for (int i = 0; i < 3; i++)
            build_idler(&build, 0, 10 + waits * i, 11 + waits * i, "sleep 1");
        build_analyse(&build);
        wide_s[waits] = predict(&build, (Machine){.slots = 64}).wall_s;
    }
    assert_near(wide_s[0], 4);
    assert_true(wide_s[1] > 5 && wide_s[1] < 14);
}

TEST(a_failed_build_is_offered_only_ways_to_fit)
{
    g_auto(SketchedBuild) build = build_flat(16, 4, 4);
    build.recording->run.wait_status = 2 << 8;
    build.recording->host.memory_bytes = 160 * MIB;
    build_analyse(&build);
    assert_int_equal(remedies_find(build.profile, false).count, 0);
    verdicts_to_change(build.profile)->oom = OOM_FATAL;
    Remedies remedies = remedies_find(build.profile, false);
    assert_int_equal(remedies.count, 3);
    assert_true(remedies.items[0].kind == REMEDY_MEMORY &&
                isnan(remedies.items[0].prediction.wall_s));
    assert_in_range(remedies.items[1].prediction.machine.slots, 1, 3);
    assert_true(remedies.items[2].kind == REMEDY_GOVERN &&
                isnan(remedies.items[2].prediction.wall_s));
    assert_false(predict(&build, (Machine){}).fits);
}

TEST(a_script_keeps_its_order_and_its_tee_holds_nothing_up)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("sh build.sh", 7, 2)};
    build_job(&build, 0, 0, 3, "setup");
    int64_t make = build_idler(&build, 0, 3, 7, "make");
    build_idler(&build, 0, 3, 7, "tee log");
    for (int i = 0; i < 4; i++)
        build_job(&build, make, 3 + i, 4 + i, "gcc -c f%d.c", i);
    build_analyse(&build);
    assert_near(predict(&build, (Machine){.cpus = 4, .slots = 4}).wall_s, 4);
}

TEST(under_cargo_each_thread_needs_a_slot)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("cargo build -j4", 2, 4)};
    int64_t crate = build_job(&build, 0, 0, 2, "rustc a.rs -o liba.rlib");
    build.recording->processes[crate].usage.cpu_ns *= 3;
    build_analyse(&build);
    assert_near(predict(&build, (Machine){.slots = 1}).wall_s, 6);
}

TEST(a_crate_starts_once_the_interface_that_it_needs_is_out)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("cargo build", 5, 2)};
    build_job(&build, 0, 0, 4, "rustc a.rs -o liba.rlib");
    build_job(&build, 0, 1, 5, "rustc b.rs -o libb.rlib --extern a=liba.rmeta");
    build_analyse(&build);
    assert_near(predict(&build, (Machine){.slots = 1}).wall_s, 8);
    assert_near(predict(&build, (Machine){.cpus = 8, .cpu_speed = 2}).wall_s, 2.5);
}

/* Two crates of 4 s, in turn. The file's time is from the start of the build. */
static double wall_s_with_interface_at(double written_s)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("cargo build -j1", 8, 2)};
    int64_t first = build_job(&build, 0, 0, 4, "rustc a.rs -o liba.rlib");
    build_job(&build, 0, 4, 8, "rustc b.rs -o libb.rlib --extern a=liba.rmeta");
    sketch_files(build.recording, first, ACCESS_WROTE, "liba.rmeta");
    build.recording->run.started_unix_us = 1000 * G_USEC_PER_SEC;
    build.recording->files[0].modified_unix_us = (int64_t)((1000 + written_s) * G_USEC_PER_SEC);
    build_analyse(&build);
    return predict(&build, (Machine){.slots = 2}).wall_s;
}

TEST(an_interface_is_out_when_its_file_was_written)
{
    assert_near(wall_s_with_interface_at(1), 5);
    assert_near(wall_s_with_interface_at(3), 7);
    assert_near(wall_s_with_interface_at(-60), 6);
    assert_near(wall_s_with_interface_at(60), 6);
}

TEST(a_wrapper_of_several_steps_is_one_job_with_its_compiler)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("cargo build -j1", 10, 2)};
    int64_t wrapper = build_idler(&build, 0, 0, 5, "sh upload.sh");
    build_job(&build, wrapper, 0, 1, "rustc a.rs -o liba.rlib");
    build_job(&build, wrapper, 1, 2, "cksum");
    build_job(&build, wrapper, 2, 5, "curl");
    build_job(&build, 0, 5, 10, "rustc b.rs -o libb.rlib --extern a=liba.rmeta");
    build_analyse(&build);
    assert_near(predict(&build, (Machine){.slots = 2}).wall_s, 5.5);
}

TEST(a_wrapper_that_outlasts_its_compiler_does_not_hold_the_interface_back)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("cargo build -j1", 10, 2)};
    build_job(&build, build_idler(&build, 0, 0, 5, "sh upload.sh"), 0, 1,
              "rustc a.rs -o liba.rlib");
    build_job(&build, 0, 5, 10, "rustc b.rs -o libb.rlib --extern a=liba.rmeta");
    build_analyse(&build);
    assert_near(predict(&build, (Machine){.slots = 2}).wall_s, 5.5);
}

/* Sixteen compiles of 100 MiB, of which 20 are the compiler's own code. */
static SketchedBuild build_with_memory_samples(int jobs, int cpus)
{
    SketchedBuild build = build_flat(16, jobs, cpus);
    MemorySample sample = {sketch_ns(0.5), 1, 100 * MIB, 20 * MIB, 80 * MIB};
    recording_append(build.recording, TABLE_MEMORY_SAMPLE, &sample);
    return build;
}

TEST(sub_makes_recorded_in_turn_run_their_first_jobs_together)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 8, 2)};
    for (int start_s = 0; start_s < 8; start_s += 4) {
        int64_t make = build_idler(&build, 0, start_s, start_s + 4, "make -C lib");
        build_makeflags(&build, 1, false);
        for (int i = start_s; i < start_s + 4; i++) {
            int64_t job = build_job(&build, make, i, i + 1, "gcc -c f%d.c", i);
            build.recording->processes[job].usage.peak_rss_bytes = i == start_s ? GIB : MIB;
        }
    }
    build_analyse(&build);
    int64_t alone_bytes = predict(&build, (Machine){.slots = 1}).peak_memory_bytes;
    assert_true(predict(&build, (Machine){.slots = 2}).peak_memory_bytes > alone_bytes * 3 / 2);
}

TEST(no_peak_is_below_that_of_one_job)
{
    g_auto(SketchedBuild) build = build_with_memory_samples(4, 4);
    build_analyse(&build);
    writable_stages(build.profile)->peak_memory_bytes = 200 * MIB;
    Prediction alone = predict(&build, (Machine){.slots = 1, .memory_bytes = 90 * MIB});
    assert_near((double)alone.peak_memory_bytes, 100.0 * MIB);
    assert_false(alone.fits);
}

TEST(safe_jobs_counts_shared_code_once)
{
    g_auto(SketchedBuild) build = build_with_memory_samples(2, 2);
    build_analyse(&build);
    writable_stages(build.profile)->peak_memory_bytes = 180 * MIB;
    g_autoptr(Model) model = model_new(build.profile);
    assert_int_equal(model_safe_slots(model, (Machine){.memory_bytes = 560 * MIB}).slots, 6);
    assert_int_equal(model_safe_slots(model, (Machine){.memory_bytes = 90 * MIB}).slots, 0);
    assert_true(model_safe_slots(model, (Machine){}).any);
    Prediction roomy = model_predict(model, (Machine){.slots = 8});
    Prediction tight = model_predict(model, (Machine){.slots = 8, .memory_bytes = 560 * MIB});
    assert_near((double)roomy.peak_memory_bytes, 660.0 * MIB);
    assert_true(roomy.fits && !tight.fits && tight.wall_s > roomy.wall_s);
}

TEST(a_short_job_with_the_highest_peak_takes_no_room_from_the_compiles)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 9, 1)};
    for (int i = 0; i < 8; i++)
        build_job(&build, 0, i, i + 1, "gcc -c f%d.c", i);
    MemorySample sample = {sketch_ns(0.5), 1, 100 * MIB, 20 * MIB, 80 * MIB};
    recording_append(build.recording, TABLE_MEMORY_SAMPLE, &sample);
    int64_t archiver =
        build_job(&build, 0, 8, 9, "ar rc x.a f0.o f1.o f2.o f3.o f4.o f5.o f6.o f7.o");
    build.recording->processes[archiver].usage.peak_rss_bytes = 300 * MIB;
    build_analyse(&build);
    assert_near((double)predict(&build, (Machine){}).peak_memory_bytes, 300.0 * MIB);
    assert_near((double)predict(&build, (Machine){.slots = 4}).peak_memory_bytes, 340.0 * MIB);
}

static Sample *add_sample(SketchedBuild *build, double time_s)
{
    Sample sample;
    row_clear(TABLE_SAMPLE, &sample);
    sample.time_ns = sketch_ns(time_s);
    recording_append(build->recording, TABLE_SAMPLE, &sample);
    return &build->recording->samples[build->recording->sample_count - 1];
}

/* Sixteen compiles of 120 MiB each. In the build's samples they hold one share of what is their
 * own, and in a sample of each, soon after its start, another. */
static int64_t peak_of_staggered_jobs(double held_share, double early_share, bool knows_anonymous)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 136, 1)};
    for (int i = 0, start_s = 0; i < 16; start_s += ++i) {
        int64_t process = build_job(&build, 0, start_s, start_s + i + 1, "gcc -c f%d.c", i);
        build.recording->processes[process].usage.peak_rss_bytes = 120 * MIB;
        MemorySample own = {sketch_ns(start_s + 0.5), process,
                            llround((20 + 100 * early_share) * MIB), 20 * MIB,
                            knows_anonymous ? llround(100 * early_share * MIB) : UNKNOWN};
        recording_append(build.recording, TABLE_MEMORY_SAMPLE, &own);
        add_sample(&build, start_s + 0.5)->memory_bytes = llround((20 + 100 * held_share) * MIB);
    }
    add_sample(&build, 136)->memory_bytes = 0;
    build_analyse(&build);
    return predict(&build, (Machine){.cpus = 16, .slots = 16}).peak_memory_bytes;
}

TEST(a_job_is_full_grown_when_its_heaviest_command_ends)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 4, 1)};
    int64_t shell = build_idler(&build, 0, 0, 4, "sh -c recipe");
    build_job(&build, shell, 0, 1, "g++ test.cc -o test");
    int64_t test = build_job(&build, shell, 1, 4, "./test");
    build.recording->processes[shell].usage.peak_rss_bytes = MIB;
    build.recording->processes[test].usage.peak_rss_bytes = MIB;
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    assert_near(model->demands[1].ramp_share, 0.25);
}

TEST(jobs_that_grow_do_not_all_peak_together)
{
    assert_near((double)peak_of_staggered_jobs(1, 1, true), 1620.0 * MIB);
    assert_in_range(peak_of_staggered_jobs(0.7, 0.4, true), 800 * MIB, 1100 * MIB);
}

TEST(jobs_that_took_their_memory_early_do_peak_together)
{
    assert_in_range(peak_of_staggered_jobs(0.7, 1, true), 1550 * MIB, 1620 * MIB);
    assert_in_range(peak_of_staggered_jobs(0.7, 1, false), 1550 * MIB, 1620 * MIB);
}

/* One job reads 10 MB in 10 requests, and the next 1 MB in 100. Each computes for a second, a
 * tenth of it while it reads. */
TEST(a_limit_on_requests_delays_the_job_that_made_them)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 2, 1)};
    static const int64_t BYTES[] = {0, 10000000, 11000000}, REQUESTS[] = {0, 10, 110};
    for (int i = 0; i < 3; i++) {
        Sample *sample = add_sample(&build, i);
        sample->read_bytes = sample->disk_read_bytes = BYTES[i];
        sample->disk_reads = REQUESTS[i];
        if (i == 0)
            continue;
        int64_t process = build_job(&build, 0, i - 1, i, "gcc -c f%d.c", i);
        build.recording->processes[process].usage.read_bytes = BYTES[i] - BYTES[i - 1];
    }
    build_analyse(&build);
    assert_near(predict(&build, (Machine){.disk.iops = 10}).wall_s, 2 + 11 - 0.2);
    assert_near(predict(&build, (Machine){.disk = {.iops = 10, .bytes_per_s = 2e6}}).wall_s,
                2 + 5 + 10 - 0.2);
}

/* Each compile still computes for a second, but is blocked for three more. */
static SketchedBuild build_stalled(int jobs, Bound bound, int64_t memory_bytes)
{
    SketchedBuild build = build_with_memory_samples(jobs, jobs);
    Recording *recording = build.recording;
    recording->host.memory_bytes = memory_bytes;
    recording->run.wall_ns *= 4;
    for (size_t i = 0; i < recording->process_count; i++) {
        recording->execs[i].time_ns = recording->processes[i].start_ns *= 4;
        recording->processes[i].end_ns *= 4;
        recording->processes[i].usage.read_bytes = 3 * recording->processes[i].usage.cpu_ns / 1000;
    }
    build_analyse(&build);
    set_shares(&build, bound, 0.75);
    return build;
}

TEST(a_faster_disk_shortens_only_the_stalls)
{
    g_auto(SketchedBuild) build = build_stalled(1, BOUND_DISK, 16 * GIB);
    assert_near(predict(&build, (Machine){}).wall_s, 72);
    assert_near(predict(&build, (Machine){.disk.speedup = 3}).wall_s, 18 + 18);
    assert_near(predict(&build, (Machine){.disk.bytes_per_s = 6e6}).wall_s, 18 + 9 - 17 * 0.1);
    assert_int_equal(remedies_find(build.profile, false).items[0].kind, REMEDY_DISK);
}

TEST(paging_goes_with_more_memory_or_fewer_jobs)
{
    g_auto(SketchedBuild) build = build_stalled(4, BOUND_MEMORY, 280 * MIB);
    assert_near(predict(&build, (Machine){}).wall_s, 24);
    assert_near(predict(&build, (Machine){.memory_bytes = GIB}).wall_s, 6);
    Remedies remedies = remedies_find(build.profile, false);
    assert_int_equal(remedies.items[0].kind, REMEDY_MEMORY);
    assert_int_equal(remedies.items[1].kind, REMEDY_SLOTS);
    assert_int_equal(remedies.items[1].prediction.machine.slots, 3);
    assert_false(remedies.items[remedies.count - 1].gains);
}

TEST(a_remedy_has_a_range)
{
    g_auto(SketchedBuild) build = build_flat(16, 1, 4);
    build_analyse(&build);
    Prediction ranged = remedies_find(build.profile, false).items[0].prediction;
    assert_int_equal(ranged.machine.slots, 4);
    assert_near(ranged.wall_s, 6);
    assert_true(ranged.low_s < 6 && ranged.high_s > 6);
}

static SketchedBuild build_at_random(GRand *chance)
{
    static const char *const COMMANDS[] = {
        "make",       "make -j3",     "ninja",   "sh x.sh",  "python3 x.py",
        "gcc -c a.c", "gcc a.o -o a", "./a a.o", "cp a a.c", nullptr,
    };
    SketchedBuild build = {.recording = sketch_new("make -j2", 10, g_rand_int_range(chance, 1, 5))};
    bool has_files = g_rand_boolean(chance);
    build.recording->run.files = has_files && g_rand_boolean(chance) ? FILES_ALL : FILES_DECLARED;
    for (int i = 1; i < 60; i++) {
        int parent = g_rand_int_range(chance, 0, g_rand_int_range(chance, 1, i + 1));
        /* Coarse times, for many ties; and some children outlive their parents. */
        double start_s = (double)build.recording->processes[parent].start_ns / 1e9 +
                         0.5 * g_rand_int_range(chance, 0, 6);
        double wall_s = 0.5 * g_rand_int_range(chance, 0, 8);
        Sketch process = {parent,
                          start_s,
                          start_s + wall_s,
                          wall_s * g_rand_double(chance),
                          COMMANDS[g_rand_int_range(chance, 0, G_N_ELEMENTS(COMMANDS))],
                          .peak_rss_bytes = MIB};
        sketch_process(build.recording, process);
        if (process.command != nullptr && g_rand_boolean(chance))
            build_makeflags(&build, 2, true);
        Prerequisite row = {i, g_rand_int_range(chance, 0, 3),
                            g_rand_int_range(chance, i / 2, i + 1)};
        recording_append(build.recording, TABLE_PREREQUISITE, &row);
        static const char *const FILES[] = {"", "a", "a.o", "a.c a.h", "a.rmeta a.d"};
        for (int uses = has_files ? g_rand_int_range(chance, 0, 4) : 0; uses > 0; uses--)
            sketch_files(build.recording, i, g_rand_int_range(chance, 0, ACCESS_COUNT),
                         FILES[g_rand_int_range(chance, 0, G_N_ELEMENTS(FILES))]);
    }
    build_analyse(&build);
    return build;
}

/* A job that the replay never got to would leave its CPU time out of the run on a slow core. */
TEST(any_tree_of_processes_is_replayed_whole)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        g_auto(SketchedBuild) build = build_at_random(chance);
        g_autoptr(Model) model = model_new(build.profile);
        assert_near(model_estimate(model, (Machine){}).wall_s, 10);
        for (int32_t jobs = 1; jobs <= 16; jobs *= 4) {
            Machine slow = {.cpus = 1e-6, .cpu_speed = 1, .slots = jobs};
            for (Order order = 0; order < ORDER_COUNT; order++)
                assert_near(model_replay(model, &slow, order).wall_s * slow.cpus * 1e9,
                            (double)build.profile->stages->total.cpu_ns);
            Prediction prediction = model_predict(model, (Machine){.slots = jobs});
            assert_true(prediction.low_s <= prediction.wall_s);
            assert_true(prediction.wall_s <= prediction.high_s && isfinite(prediction.high_s));
        }
        const GArray *path = build.profile->graph->critical_path;
        const Invocation *all = build.profile->invocations->items;
        for (size_t i = 1; i < path->len; i++)
            assert_true(all[g_array_index(path, int32_t, i - 1)].end_ns <=
                        all[g_array_index(path, int32_t, i)].start_ns);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_recording_of_a_build_predicts_the_others),
        cmocka_unit_test(more_cores_raise_only_a_j_that_filled_the_old_ones),
        cmocka_unit_test(the_curve_has_its_knee_where_the_jobs_run_out),
        cmocka_unit_test(unknown_jobs_run_one_by_one_leave_the_range_wide),
        cmocka_unit_test(unknown_jobs_that_were_seen_to_wait_are_not_taken_as_independent),
        cmocka_unit_test(a_failed_build_is_offered_only_ways_to_fit),
        cmocka_unit_test(a_script_keeps_its_order_and_its_tee_holds_nothing_up),
        cmocka_unit_test(under_cargo_each_thread_needs_a_slot),
        cmocka_unit_test(a_crate_starts_once_the_interface_that_it_needs_is_out),
        cmocka_unit_test(an_interface_is_out_when_its_file_was_written),
        cmocka_unit_test(a_wrapper_of_several_steps_is_one_job_with_its_compiler),
        cmocka_unit_test(a_wrapper_that_outlasts_its_compiler_does_not_hold_the_interface_back),
        cmocka_unit_test(sub_makes_recorded_in_turn_run_their_first_jobs_together),
        cmocka_unit_test(no_peak_is_below_that_of_one_job),
        cmocka_unit_test(safe_jobs_counts_shared_code_once),
        cmocka_unit_test(a_short_job_with_the_highest_peak_takes_no_room_from_the_compiles),
        cmocka_unit_test(a_job_is_full_grown_when_its_heaviest_command_ends),
        cmocka_unit_test(jobs_that_grow_do_not_all_peak_together),
        cmocka_unit_test(jobs_that_took_their_memory_early_do_peak_together),
        cmocka_unit_test(a_limit_on_requests_delays_the_job_that_made_them),
        cmocka_unit_test(a_faster_disk_shortens_only_the_stalls),
        cmocka_unit_test(paging_goes_with_more_memory_or_fewer_jobs),
        cmocka_unit_test(a_remedy_has_a_range),
        cmocka_unit_test(any_tree_of_processes_is_replayed_whole),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

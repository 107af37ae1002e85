/* Which -j is said to fit in memory: after an OOM kill, beside mapped files, and in the remedies.
 */
#include <signal.h>

#include "report/analysis/predict/remedies.h"
#include "report/analysis/predict/safe_slots.h"
#include "tests/unit/verdicts.h"

static void set_memory(SketchedBuild *build, int64_t process, int own_mib, int mapped_mib)
{
    Usage *usage = &build->recording->processes[process].usage;
    usage->peak_rss_bytes = (own_mib + mapped_mib) * MIB;
    usage->file_rss_bytes = mapped_mib * MIB;
}

/* It finds the process at its peak. */
static void add_memory_sample(SketchedBuild *build, int64_t process, double time_s)
{
    const Usage *usage = &build->recording->processes[process].usage;
    MemorySample row = {sketch_ns(time_s), process, usage->peak_rss_bytes, usage->file_rss_bytes,
                        usage->peak_rss_bytes - usage->file_rss_bytes};
    recording_append(build->recording, TABLE_MEMORY_SAMPLE, &row);
}

/* `make -j16` in 1 GiB. Twelve compiles are killed, and the other four go on to their end. */
static SketchedBuild build_killed(int killed_mib, int finished_mib)
{
    SketchedBuild build = {.recording = sketch_new("make -j16", 4, 16)};
    build.recording->run.wait_status = 2 << 8;
    build.recording->host.memory_bytes = GIB;
    for (int i = 0; i < 16; i++) {
        bool killed = i < 12;
        int64_t id = build_job(&build, 0, 0, killed ? 1 : 4, "gcc -c f%d.c", i);
        set_memory(&build, id, !killed ? finished_mib : i == 0 ? killed_mib : 60, 20);
        build.recording->processes[id].wait_status = killed ? SIGKILL : 0;
    }
    build_analyse(&build);
    verdicts_to_change(build.profile)->oom = OOM_FATAL;
    return build;
}

static const Remedy *remedy_of(const Remedies *remedies, RemedyKind kind)
{
    for (size_t i = 0; i < remedies->count; i++) {
        if (remedies->items[i].kind == kind)
            return &remedies->items[i];
    }
    return nullptr;
}

TEST(after_a_kill_every_job_may_be_as_large_as_those_that_finished)
{
    g_auto(SketchedBuild) build = build_killed(100, 200);
    Remedies remedies = remedies_find(build.profile, false);
    assert_int_equal(remedy_of(&remedies, REMEDY_SLOTS)->prediction.machine.slots, 3);
    assert_false(remedy_of(&remedies, REMEDY_SLOTS)->may_not_fit);
    g_autoptr(Model) model = model_new(build.profile);
    assert_true(model_estimate(model, (Machine){.slots = 3}).fits);
    assert_false(model_estimate(model, (Machine){.slots = 7}).fits);
    SafeSlots roomy = model_safe_slots(model, (Machine){.memory_bytes = 16 * GIB});
    assert_true(roomy.slots > 16 && !roomy.any);
}

TEST(a_large_victim_that_outgrew_all_that_finished_leaves_only_j1)
{
    g_auto(SketchedBuild) build = build_killed(200, 70);
    Remedies remedies = remedies_find(build.profile, false);
    assert_int_equal(remedy_of(&remedies, REMEDY_SLOTS)->prediction.machine.slots, 1);
    assert_true(remedy_of(&remedies, REMEDY_SLOTS)->may_not_fit);
}

TEST(a_small_victim_that_outgrew_all_that_finished_gets_room_to_double)
{
    g_auto(SketchedBuild) build = build_killed(100, 70);
    Remedies remedies = remedies_find(build.profile, false);
    assert_int_equal(remedy_of(&remedies, REMEDY_SLOTS)->prediction.machine.slots, 3);
    assert_false(remedy_of(&remedies, REMEDY_SLOTS)->may_not_fit);
}

TEST(a_victim_that_filled_the_memory_alone_leaves_no_j)
{
    g_auto(SketchedBuild) build = build_killed(1000, 70);
    Remedies remedies = remedies_find(build.profile, false);
    assert_int_equal(remedies.count, 1);
    assert_int_equal(remedies.items[0].kind, REMEDY_MEMORY);
}

/* In 100 MiB: compiles of 20 MiB of their own, and then an archiver of 120 in all. */
static int64_t safe_beside_archiver(int mapped_mib, double archiving_s)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 8 + archiving_s, 1)};
    for (int i = 0; i < 8; i++)
        set_memory(&build, build_job(&build, 0, i, i + 1, "gcc -c f%d.c", i), 20, 25);
    int64_t archiver = build_job(&build, 0, 8, 8 + archiving_s,
                                 "ar rc x.a f0.o f1.o f2.o f3.o f4.o f5.o f6.o f7.o");
    set_memory(&build, archiver, 120 - mapped_mib, mapped_mib);
    conditions_until(build.recording, 8 + archiving_s,
                     (Conditions){.used = 1, .memory_bytes = 45 * MIB});
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    return model_safe_slots(model, (Machine){.memory_bytes = 100 * MIB}).slots;
}

TEST(a_build_that_stopped_early_keeps_room_for_jobs_that_were_not_seen)
{
    for (int failed = 0; failed < 2; failed++) {
        g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 16, 2)};
        build.recording->run.wait_status = failed << 8;
        for (int i = 0; i < 16; i++)
            set_memory(&build, build_job(&build, 0, i, i + 1, "gcc -c f%d.c", i), 100, 20);
        build_analyse(&build);
        g_autoptr(Model) model = model_new(build.profile);
        assert_int_equal(model_safe_slots(model, (Machine){.memory_bytes = GIB}).slots,
                         failed ? 5 : 9);
    }
}

/* Two large compiles do not fit together. At -j2 they meet if the small one between them ends
 * before the first, which takes a second. */
static int64_t safe_with_small_job_of(double small_s, bool asleep)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 2 + small_s, 2)};
    set_memory(&build, build_job(&build, 0, 0, 1, "gcc -c a.c"), 400, 20);
    set_memory(&build, build_job(&build, 0, 1, 1 + small_s, "gcc -c b.c"), 10, 20);
    set_memory(&build, build_job(&build, 0, 1 + small_s, 2 + small_s, "gcc -c c.c"), 400, 20);
    for (int id = 1; asleep && id <= 3; id++)
        build.recording->processes[id].usage.cpu_ns = 0;
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    return model_safe_slots(model, (Machine){.memory_bytes = 600 * MIB}).slots;
}

TEST(large_jobs_that_only_just_miss_each_other_may_meet_in_a_rerun)
{
    for (int asleep = 0; asleep < 2; asleep++) {
        assert_int_equal(safe_with_small_job_of(1.02, asleep), 1);
        assert_int_equal(safe_with_small_job_of(1.5, asleep), 2);
    }
}

/* Four compiles that grow steadily, each longer than the last. No three fit in it at their peaks.
 */
static int64_t safe_with_growing_jobs(int size_step_mib)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 10, 2)};
    for (int i = 0, start_s = 0; i < 4; start_s += ++i) {
        int64_t compile = build_job(&build, 0, start_s, start_s + i + 1, "gcc -c f%d.c", i);
        set_memory(&build, compile, 200 - (3 - i) * size_step_mib, 20);
    }
    conditions_until(build.recording, 10, (Conditions){.used = 1, .memory_bytes = 100 * MIB});
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    return model_safe_slots(model, (Machine){.memory_bytes = 580 * MIB}).slots;
}

TEST(jobs_of_one_size_may_take_equally_long_in_a_rerun_and_peak_together)
{
    assert_int_equal(safe_with_growing_jobs(0), 2);
    assert_in_range(safe_with_growing_jobs(10), 3, 4);
}

/* Two compiles grow side by side to 100 MiB each, beside 30 of code. No sample saw their peak. */
TEST(jobs_that_outgrow_the_memory_only_near_their_end_do_not_fit)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 4, 2)};
    for (int i = 0; i < 2; i++)
        set_memory(&build, build_job(&build, 0, 0, 4, "gcc -c f%d.c", i), 100, 30);
    conditions_until(build.recording, 4, (Conditions){.used = 2, .memory_bytes = 140 * MIB});
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    assert_false(model_estimate(model, (Machine){.memory_bytes = 190 * MIB}).fits);
    assert_true(model_estimate(model, (Machine){.memory_bytes = 240 * MIB}).fits);
}

/* It runs alone, so all of the code is its share. */
TEST(code_that_a_job_shares_with_no_other_is_not_taken_for_its_growth)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j2", 4, 2)};
    set_memory(&build, build_job(&build, 0, 0, 1, "gcc -c a.c"), 20, 24);
    int64_t compile = build_job(&build, 0, 0, 4, "gcc -c b.c");
    set_memory(&build, compile, 20, 24);
    MemorySample row = {sketch_ns(2), compile, 32 * MIB, 24 * MIB, .anonymous_bytes = 8 * MIB};
    recording_append(build.recording, TABLE_MEMORY_SAMPLE, &row);
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    assert_near(model->demands[2].ramp_share, 1);
}

TEST(files_that_a_brief_job_maps_take_no_room)
{
    assert_int_equal(safe_beside_archiver(100, 0.1), 3);
    assert_int_equal(safe_beside_archiver(5, 0.1), 0);
    assert_int_equal(safe_beside_archiver(100, 3), 0);
}

/* From eight compiles that ran one at a time. */
static int64_t safe_in(int memory_mib, int own_mib, int mapped_mib, const char *compile)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 8, 1)};
    for (int i = 0; i < 8; i++)
        set_memory(&build, build_job(&build, 0, i, i + 1, "%s -o f%d.o", compile, i), own_mib,
                   mapped_mib);
    for (int i = 0; i < 8; i++)
        add_memory_sample(&build, i + 1, i);
    conditions_until(build.recording, 8,
                     (Conditions){.used = 1, .memory_bytes = (own_mib + mapped_mib) * MIB});
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    return model_safe_slots(model, (Machine){.memory_bytes = memory_mib * MIB}).slots;
}

TEST(most_of_a_compilers_code_needs_room_and_all_of_its_own_memory)
{
    assert_int_equal(safe_in(135, 40, 155, "gcc -c f.c"), 0);
    assert_int_equal(safe_in(152, 40, 155, "gcc -c f.c"), 1);
    assert_int_equal(safe_in(200, 40, 155, "gcc -c f.c"), 2);
    assert_int_equal(safe_in(200, 194, 1, "gcc -c f.c"), 0);
}

/* Each computes for a second, which is too long for reading 30 MiB once. */
TEST(a_linkers_inputs_need_no_room_but_its_code_does)
{
    assert_int_equal(safe_in(145, 40, 200, "ld a.o"), 3);
    assert_int_equal(safe_in(145, 40, 30, "ld a.o"), 2);
}

/* Of eight compiles in 290 MiB. Each has 20 MiB of its own, and starts a linker with 30. */
static int64_t safe_with_linkers(bool are_programs)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 8, 1)};
    for (int i = 0; i < 8; i++) {
        int64_t compiler = build_job(&build, 0, i, i + 1, "rustc --test f%d.rs", i);
        int64_t linker = build_job(&build, compiler, i + 0.5, i + 1, "rust-lld f%d.o", i);
        set_memory(&build, compiler, 20, 60);
        set_memory(&build, linker, 30, 10);
    }
    build_analyse(&build);
    for (int linker = 2; linker <= 16; linker += 2)
        build.recording->processes[linker].exec_count = are_programs;
    g_autoptr(Model) model = model_new(build.profile);
    return model_safe_slots(model, (Machine){.memory_bytes = 290 * MIB}).slots;
}

TEST(a_compiler_keeps_its_memory_while_its_linker_runs)
{
    assert_int_equal(safe_with_linkers(true), 4);
    assert_int_equal(safe_with_linkers(false), 7);
}

TEST(rustc_needs_room_for_more_of_its_code)
{
    assert_int_equal(safe_in(150, 40, 94, "gcc -c f.c"), 2);
    assert_int_equal(safe_in(150, 40, 94, "rustc --crate-type lib f.rs"), 1);
    assert_int_equal(safe_in(150, 40, 60, "rustc --crate-type lib f.rs"), 2);
}

/* Of sixteen compiles, in memory for about eleven as they were recorded. */
static int64_t safe_on(int cpus, int recorded_cpus, const char *compile, int own_mib)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make -j1", 16, recorded_cpus)};
    for (int i = 0; i < 16; i++)
        set_memory(&build, build_job(&build, 0, i, i + 1, "%s -o %d.o", compile, i), own_mib, 20);
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    int64_t memory_bytes = (int64_t)(11.5 * own_mib + 22) * MIB;
    return model_safe_slots(model, (Machine){.cpus = cpus, .memory_bytes = memory_bytes}).slots;
}

TEST(small_go_compiles_grow_most_from_one_core_to_several)
{
    const char *go = "/go/pkg/tool/linux_amd64/compile f.go";
    assert_int_equal(safe_on(1, 1, go, 40), 11);
    assert_int_equal(safe_on(2, 1, go, 40), 4);
    assert_int_equal(safe_on(2, 1, go, 300), 9);
    assert_int_equal(safe_on(4, 2, go, 40), 11);
    assert_int_equal(safe_on(2, 1, "gcc -c f.c", 40), 11);
}

/* `meson compile` sleeps above its compiles, with 60 MiB of code and 20 of its own. */
TEST(the_code_of_a_sleeping_driver_takes_no_room)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("meson compile", 8, 1)};
    set_memory(&build, 0, 20, 60);
    int64_t ninja = build_idler(&build, 0, 0, 8, "ninja -j1");
    for (int i = 0; i < 8; i++)
        set_memory(&build, build_job(&build, ninja, i, i + 1, "gcc -c f%d.c", i), 20, 30);
    add_memory_sample(&build, 0, 0);
    for (int i = 0; i < 8; i++)
        add_memory_sample(&build, ninja + 1 + i, i);
    conditions_until(build.recording, 8, (Conditions){.used = 1, .memory_bytes = 130 * MIB});
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    assert_int_equal(model_safe_slots(model, (Machine){.memory_bytes = 135 * MIB}).slots, 4);
}

/* The build holds the driver's 80 MiB, 30 of the compiler's code, and on average 12 more. */
TEST(the_code_of_a_sleeping_driver_does_not_hide_how_jobs_grow)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 8, 1)};
    set_memory(&build, 0, 20, 60);
    for (int i = 0; i < 8; i++)
        set_memory(&build, build_job(&build, 0, i, i + 1, "gcc -c f%d.c", i), 20, 30);
    conditions_until(build.recording, 8, (Conditions){.used = 1, .memory_bytes = 122 * MIB});
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    assert_within(model->demands[1].growth_bytes / MIB, 12.8, 0.1);
}

/* The own memory of a compile that peaks at `peak_mib` and ends with 70 MiB of files, beside one
 * that peaks at 210 and ends with `kept_mib`. */
static double own_mib_beside(const char *compile, int peak_mib, int kept_mib)
{
    g_auto(SketchedBuild) build = {.recording = sketch_new("make", 3, 1)};
    set_memory(&build, build_job(&build, 0, 0, 1, "%s", compile), peak_mib - 70, 70);
    set_memory(&build, build_job(&build, 0, 1, 3, "%s", compile), 210 - kept_mib, kept_mib);
    build_analyse(&build);
    g_autoptr(Model) model = model_new(build.profile);
    return model->demands[1].memory_bytes / MIB;
}

TEST(files_that_rustc_unmaps_at_its_end_are_not_its_own_memory)
{
    for (int peak_mib = 195; peak_mib <= 225; peak_mib += 10)
        assert_within(own_mib_beside("rustc --crate-type lib f.rs", peak_mib, 90), peak_mib - 90,
                      0.1);
    assert_within(own_mib_beside("rustc --crate-type lib f.rs", 210, 70), 140, 0.1);
    assert_within(own_mib_beside("rustc --crate-type lib f.rs", 210, 190), 140 - 24, 0.1);
    assert_within(own_mib_beside("rustc --crate-type lib f.rs", 500, 90), 430, 0.1);
    assert_within(own_mib_beside("gcc -c f.c", 210, 90), 140, 0.1);
}

/* Room for three of the compiles. */
static SketchedBuild build_tight(int jobs, int cpus)
{
    SketchedBuild build = build_flat(24, jobs, cpus);
    for (int64_t id = 1; id < (int64_t)build.recording->process_count; id++)
        set_memory(&build, id, 100, 20);
    build.recording->host.memory_bytes = 400 * MIB;
    build_analyse(&build);
    return build;
}

TEST(no_remedy_raises_j_beyond_what_fits)
{
    g_auto(SketchedBuild) idle = build_tight(1, 8);
    g_auto(SketchedBuild) busy = build_tight(2, 2);
    Remedies of_idle = remedies_find(idle.profile, true),
             of_busy = remedies_find(busy.profile, true);
    assert_int_equal(remedy_of(&of_idle, REMEDY_SLOTS)->prediction.machine.slots, 3);
    assert_int_equal(remedy_of(&of_busy, REMEDY_CORES)->prediction.machine.slots, 3);
    assert_true(remedy_of(&of_busy, REMEDY_CORES)->is_capped);
    assert_int_equal(remedy_of(&of_busy, REMEDY_CORES)->revealing_slots, 64);
    assert_true(remedy_of(&of_busy, REMEDY_CORES)->reveals_governed);
}

/* Six compiles of 100 MiB, one at a time, on eight cores. */
static SketchedBuild build_in_turn(const char *command, const char *pool, int64_t memory_bytes)
{
    SketchedBuild build = {.recording = sketch_new(command, 6, 8)};
    build.recording->host.memory_bytes = memory_bytes;
    for (int i = 0; i < 6; i++) {
        int64_t id = build_job(&build, 0, i, i + 1, "gcc -c f%d.c", i);
        set_memory(&build, id, 100, 20);
        if (pool != nullptr)
            recording_append(build.recording, TABLE_JOB_LIMIT, &(JobLimit){id, 1, "pool", pool});
    }
    conditions_until(build.recording, 6, (Conditions){.used = 1, .memory_bytes = 120 * MIB});
    build_analyse(&build);
    return build;
}

TEST(a_pool_is_deepened_only_as_far_as_fits)
{
    g_auto(SketchedBuild) build = build_in_turn("ninja", "narrow", 500 * MIB);
    Remedies remedies = remedies_find(build.profile, false);
    assert_int_equal(remedy_of(&remedies, REMEDY_LIMIT)->prediction.machine.raised_slots, 4);
}

TEST(where_no_two_jobs_fit_nothing_advises_more)
{
    g_auto(SketchedBuild) serial = build_in_turn("make -j1", nullptr, 200 * MIB);
    g_auto(SketchedBuild) pooled = build_in_turn("ninja", "narrow", 200 * MIB);
    Remedies of_serial = remedies_find(serial.profile, false);
    Remedies of_pooled = remedies_find(pooled.profile, false);
    assert_null(remedy_of(&of_serial, REMEDY_SLOTS));
    assert_null(remedy_of(&of_pooled, REMEDY_LIMIT));
    assert_explains(&serial, "no memory for more jobs");
    assert_explains(&pooled, "no memory for more jobs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_a_kill_every_job_may_be_as_large_as_those_that_finished),
        cmocka_unit_test(a_large_victim_that_outgrew_all_that_finished_leaves_only_j1),
        cmocka_unit_test(a_small_victim_that_outgrew_all_that_finished_gets_room_to_double),
        cmocka_unit_test(a_victim_that_filled_the_memory_alone_leaves_no_j),
        cmocka_unit_test(a_build_that_stopped_early_keeps_room_for_jobs_that_were_not_seen),
        cmocka_unit_test(large_jobs_that_only_just_miss_each_other_may_meet_in_a_rerun),
        cmocka_unit_test(jobs_of_one_size_may_take_equally_long_in_a_rerun_and_peak_together),
        cmocka_unit_test(jobs_that_outgrow_the_memory_only_near_their_end_do_not_fit),
        cmocka_unit_test(code_that_a_job_shares_with_no_other_is_not_taken_for_its_growth),
        cmocka_unit_test(files_that_a_brief_job_maps_take_no_room),
        cmocka_unit_test(most_of_a_compilers_code_needs_room_and_all_of_its_own_memory),
        cmocka_unit_test(a_linkers_inputs_need_no_room_but_its_code_does),
        cmocka_unit_test(a_compiler_keeps_its_memory_while_its_linker_runs),
        cmocka_unit_test(rustc_needs_room_for_more_of_its_code),
        cmocka_unit_test(small_go_compiles_grow_most_from_one_core_to_several),
        cmocka_unit_test(the_code_of_a_sleeping_driver_takes_no_room),
        cmocka_unit_test(the_code_of_a_sleeping_driver_does_not_hide_how_jobs_grow),
        cmocka_unit_test(files_that_rustc_unmaps_at_its_end_are_not_its_own_memory),
        cmocka_unit_test(no_remedy_raises_j_beyond_what_fits),
        cmocka_unit_test(a_pool_is_deepened_only_as_far_as_fits),
        cmocka_unit_test(where_no_two_jobs_fit_nothing_advises_more),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

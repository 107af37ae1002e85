#include "tests/unit/scenario.h"

#include <math.h>

#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

constexpr double STEP_S = 0.01;

typedef struct {
    double start_s;
    double end_s;
    double cpu_s;
    double queued_s;
    double left_s;
} Compile;

static Scenario with_defaults(Scenario scenario)
{
    scenario.top = scenario.top ?: "/src";
    scenario.compiler = scenario.compiler ?: "gcc -O2";
    scenario.stem = scenario.stem ?: "file";
    scenario.cpus = scenario.cpus ?: 4;
    scenario.jobs = scenario.jobs ?: 4;
    scenario.files = scenario.files ?: SCENARIO_FILES;
    scenario.slowness = scenario.slowness > 0 ? scenario.slowness : 1;
    scenario.rss_bytes = scenario.rss_bytes ?: 100 * MIB;
    scenario.probe_bias = scenario.probe_bias > 0 ? scenario.probe_bias : 1;
    return scenario;
}

static void add_slice(GArray *slices, double start_s, double end_s, double cpu_s, Bound bound)
{
    Slice slice = {
        .start_ns = sketch_ns(start_s), .end_ns = sketch_ns(end_s), .cpu_ns = sketch_ns(cpu_s)};
    int64_t length_ns = slice.end_ns - slice.start_ns;
    slice.verdict.shares[bound] = 1;
    slice.lost.memory_ns = bound == BOUND_MEMORY ? length_ns : 0;
    slice.lost.disk_ns = bound == BOUND_DISK ? length_ns : 0;
    slice.lost.neighbours_ns = bound == BOUND_CONTENTION ? length_ns : 0;
    g_array_append_val(slices, slice);
}

/* Shares the cores among the running compiles, a step at a time. Returns the wall time. */
static double schedule(const Scenario *scenario, Compile *compiles, GArray *slices)
{
    double now_s = scenario->stall_s;
    add_slice(slices, 0, now_s, 0, scenario->stall);
    for (int started = 0, running = 0;; now_s += STEP_S) {
        bool asleep = now_s < scenario->stall_s + scenario->sleep_s;
        int slots = scenario->chained ? 1 : scenario->jobs - asleep;
        for (; running < slots && started < scenario->files; running++, started++) {
            double growth = scenario->growth + (started % 2 ? 0 : scenario->lib_growth);
            double cpu_s = (1 + growth + scenario->extra_s[started]) * scenario->slowness;
            compiles[started] = (Compile){.start_s = now_s, .cpu_s = cpu_s, .left_s = cpu_s};
        }
        if (running == 0 && !asleep)
            return now_s;
        double each_s = STEP_S * fmin(1, (double)scenario->cpus / MAX(running, 1));
        add_slice(slices, now_s, now_s + STEP_S, each_s * running,
                  running > 0 ? BOUND_CPU : BOUND_WAITING);
        for (Compile *compile = compiles; compile < compiles + started; compile++) {
            if (compile->end_s > 0)
                continue;
            compile->queued_s += STEP_S - each_s;
            compile->left_s -= each_s;
            compile->end_s = compile->left_s < 1e-9 ? now_s + STEP_S : 0;
            running -= compile->end_s > 0;
        }
    }
}

/* Returns its index. Its time differs from checkout to checkout. */
static uint32_t add_input(Recording *recording, const char *top, const char *name, int edit)
{
    g_autofree char *path = g_strconcat(top, "/", name, nullptr);
    Input *input = sketch_input(recording, path, g_str_hash(name) + (int64_t)edit, "");
    input->file.size_bytes = 100;
    input->file.modified_unix_us = g_str_hash(top) + (int64_t)edit;
    recording_append(recording, TABLE_FILE, &input->file);
    return (uint32_t)recording->file_count - 1;
}

static void add_read(Recording *recording, int64_t process, uint32_t file)
{
    FileSet set = {recording_keep_indices(recording, (uint32_t[]){file, file}, 2), 2};
    recording_append(recording, TABLE_FILE_USE,
                     &(FileUse){process, .access = ACCESS_READ, .files = set});
}

/* The compiles are the last processes. */
static void add_inputs(Recording *recording, const Scenario *scenario)
{
    uint32_t common = add_input(recording, scenario->top, "common.h", scenario->common_edit);
    uint32_t lib = add_input(recording, scenario->top, "lib/lib.h", scenario->lib_edit);
    for (int i = 0; i < scenario->files; i++) {
        int64_t process = (int64_t)recording->process_count - scenario->files + i;
        g_autofree char *name =
            g_strdup_printf("%s/%s%d.c", i % 2 ? "app" : "lib", scenario->stem, i / 2);
        add_read(recording, process,
                 add_input(recording, scenario->top, name, scenario->source_edits[i]));
        add_read(recording, process, common);
        if (i % 2 == 0)
            add_read(recording, process, lib);
    }
}

static Recording *record(const Scenario *scenario, const Compile *compiles, double wall_s)
{
    g_autofree char *make = g_strdup_printf("make -j%d", scenario->jobs);
    Recording *recording = sketch_new(make, wall_s, scenario->cpus);
    recording->run.directory = recording->execs[0].directory = scenario->top;
    recording->host.cpu_model = scenario->cpu_model;
    recording->run.wait_status = scenario->incomplete ? UNKNOWN : 0;
    if (scenario->sleep_s > 0)
        sketch_process(recording, (Sketch){.start_s = scenario->stall_s,
                                           .end_s = scenario->stall_s + scenario->sleep_s,
                                           .command = "sleep 1",
                                           .directory = scenario->top});
    for (int i = 0; i < scenario->files; i++) {
        g_autofree char *path = g_strdup_printf("%s/%s/%s%d", scenario->top, i % 2 ? "app" : "lib",
                                                scenario->stem, i / 2);
        g_autofree char *command =
            g_strdup_printf("%s -c %s.c -o %s.o", scenario->compiler, path, path);
        int64_t id = sketch_process(recording, (Sketch){.start_s = compiles[i].start_s,
                                                        .end_s = compiles[i].end_s,
                                                        .cpu_s = compiles[i].cpu_s,
                                                        .command = command,
                                                        .directory = scenario->top,
                                                        .peak_rss_bytes = scenario->rss_bytes});
        recording->processes[id].usage.cpu_wait_ns = sketch_ns(compiles[i].queued_s);
        recording->processes[id].usage.minor_faults =
            llround(1000 * (1 + scenario->more_faults + (i % 2 == 0) * scenario->more_lib_faults));
        recording->processes[id].usage.instructions =
            scenario->counted ? sketch_ns(compiles[i].cpu_s / scenario->slowness) : UNKNOWN;
    }
    if (scenario->has_digests)
        add_inputs(recording, scenario);
    if (scenario->probed)
        sketch_core_speed(recording, 1 / (scenario->slowness * scenario->probe_bias));
    for (size_t i = 0; i < recording->speed_sample_count; i++) {
        int64_t *fault_ns = &recording->speed_samples[i].fault_ns;
        *fault_ns += llround((double)*fault_ns * scenario->fault_excess);
    }
    recording->host.kernel = scenario->kernel;
    sketch_finish(recording);
    return recording;
}

Played scenario_play(Scenario scenario)
{
    scenario = with_defaults(scenario);
    Compile compiles[SCENARIO_FILES] = {};
    GArray *slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    double wall_s = schedule(&scenario, compiles, slices);
    Played played = {record(&scenario, compiles, wall_s), nullptr};
    played.profile = profile_of(played.recording);
    g_free(verdicts_to_change(played.profile)->timeline.slices);
    verdicts_to_change(played.profile)->timeline.count = slices->len;
    verdicts_to_change(played.profile)->timeline.slices = (Slice *)g_array_free(slices, FALSE);
    return played;
}

void played_clear(Played *played)
{
    profile_free(played->profile);
    recording_free(played->recording);
}

RunSet *scenario_runs(const Scenario *scenarios, size_t count)
{
    RunSet *set = run_set_new("set");
    for (size_t i = 0; i < count; i++) {
        g_auto(Played) played = scenario_play(scenarios[i]);
        run_set_add(set, played.profile);
    }
    return set;
}

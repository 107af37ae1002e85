#include "recording/read/join.h"

#include <string.h>

#include "recording/read/finish.h"

/* The fragment that stands between the steps' commands, and comes before all of theirs. */
static const Fragment PLUS = {"+\x1f", 2};

/* What is added to a step's times, indices and counters. */
typedef struct {
    int64_t time_ns;
    int64_t process;
    uint32_t fragment;
    Sample counters;
} Offsets;

/* Stops short of overflow, at a figure that recording_finish refuses. */
static int64_t plus(int64_t a, int64_t b)
{
    return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : MIN(a + b, INT64_MAX / 4);
}

/* A step that lacks a counter must not hide what the earlier ones counted. */
static int64_t count_on(int64_t before, int64_t count)
{
    return count == UNKNOWN && before > 0 ? before : plus(before, count);
}

static Command moved_command(Recording *joined, Command command, const Offsets *offsets)
{
    Command moved = recording_keep_command(joined, command.fragments, command.count);
    for (uint32_t i = 0; i < moved.count; i++)
        ((uint32_t *)moved.fragments)[i] += offsets->fragment;
    return moved;
}

static void add_processes(Recording *joined, const Recording *step, const Offsets *offsets)
{
    for (size_t i = 0; i < step->process_count; i++) {
        Process process = step->processes[i];
        process.id += offsets->process;
        process.parent = i > 0 ? process.parent + offsets->process : 0;
        process.start_ns += offsets->time_ns;
        process.end_ns += offsets->time_ns;
        recording_append(joined, TABLE_PROCESS, &process);
    }
    for (size_t i = 0; i < step->exec_count; i++) {
        Exec exec = step->execs[i];
        exec.process += offsets->process;
        exec.time_ns += offsets->time_ns;
        exec.command = moved_command(joined, exec.command, offsets);
        exec.expanded = moved_command(joined, exec.expanded, offsets);
        recording_append(joined, TABLE_EXEC, &exec);
    }
    for (size_t i = 0; i < step->memory_sample_count; i++) {
        MemorySample sample = step->memory_samples[i];
        sample.process += offsets->process;
        sample.time_ns += offsets->time_ns;
        recording_append(joined, TABLE_MEMORY_SAMPLE, &sample);
    }
}

static void add_samples(Recording *joined, const Recording *step, Offsets *offsets)
{
    const Sample before = offsets->counters;
    for (size_t i = 0; i < step->sample_count; i++) {
        Sample sample = step->samples[i];
        sample.time_ns += offsets->time_ns;
#define X(name)                                       \
    sample.name = count_on(before.name, sample.name); \
    offsets->counters.name = MAX(offsets->counters.name, sample.name);
        SAMPLE_COUNTERS(X)
#undef X
        recording_append(joined, TABLE_SAMPLE, &sample);
    }
    for (size_t i = 0; i < step->tmpfs_sample_count; i++) {
        TmpfsSample sample = step->tmpfs_samples[i];
        sample.time_ns += offsets->time_ns;
        recording_append(joined, TABLE_TMPFS_SAMPLE, &sample);
    }
    for (size_t i = 0; i < step->neighbour_count; i++) {
        Neighbour neighbour = step->neighbours[i];
        neighbour.start_ns += offsets->time_ns;
        neighbour.time_ns += offsets->time_ns;
        recording_append(joined, TABLE_NEIGHBOUR, &neighbour);
    }
}

static void add_core_samples(Recording *joined, const Recording *step, const Offsets *offsets)
{
    g_autoptr(GArray) before_ns = g_array_new(false, true, sizeof(int64_t));
    for (size_t i = 0; i < joined->core_sample_count; i++) {
        const CoreSample *sample = &joined->core_samples[i];
        g_array_set_size(before_ns, MAX(before_ns->len, sample->core + 1));
        g_array_index(before_ns, int64_t, sample->core) = MAX(sample->busy_ns, 0);
    }
    for (size_t i = 0; i < step->core_sample_count; i++) {
        CoreSample sample = step->core_samples[i];
        sample.time_ns += offsets->time_ns;
        if (sample.core < before_ns->len)
            sample.busy_ns = plus(sample.busy_ns, g_array_index(before_ns, int64_t, sample.core));
        recording_append(joined, TABLE_CORE_SAMPLE, &sample);
    }
}

static void add_run(Run *run, const Run *step)
{
    run->wall_ns = plus(run->wall_ns, step->wall_ns);
    /* The whole ends as its first failed step did. */
    if (run->wait_status == 0 || step->wait_status == UNKNOWN)
        run->wait_status = step->wait_status;
    /* What is missing from one step is missing from the whole. */
    if (strcmp(step->method, "sample") == 0)
        run->method = step->method;
    run->lost_events = count_on(run->lost_events, step->lost_events);
    run->reaped_cpu_ns = plus(run->reaped_cpu_ns, step->reaped_cpu_ns);
    run->reaped_read_bytes = plus(run->reaped_read_bytes, step->reaped_read_bytes);
    run->reaped_write_bytes = plus(run->reaped_write_bytes, step->reaped_write_bytes);
    run->reaped_major_faults = plus(run->reaped_major_faults, step->reaped_major_faults);
    run->recorder_cpu_ns = plus(run->recorder_cpu_ns, step->recorder_cpu_ns);
    run->recorder_peak_rss_bytes = MAX(run->recorder_peak_rss_bytes, step->recorder_peak_rss_bytes);
}

static void add_step(Recording *joined, const Recording *step, Offsets *offsets, GArray *command)
{
    offsets->time_ns = joined->run.wall_ns;
    offsets->process = (int64_t)joined->process_count;
    offsets->fragment = (uint32_t)joined->fragment_count;
    for (size_t i = 0; i < step->fragment_count; i++)
        recording_append(joined, TABLE_FRAGMENT, &step->fragments[i]);
    for (size_t i = 0; i < step->label_count; i++) {
        if (strcmp(step->labels[i].key, STEP_LABEL) != 0)
            recording_append(joined, TABLE_LABEL, &step->labels[i]);
    }
    add_processes(joined, step, offsets);
    add_samples(joined, step, offsets);
    add_core_samples(joined, step, offsets);
    add_run(&joined->run, &step->run);
    joined->paused_ns = plus(joined->paused_ns, step->paused_ns);
    if (step->cancelled_write_bytes != UNKNOWN)
        joined->cancelled_write_bytes =
            plus(MAX(joined->cancelled_write_bytes, 0), step->cancelled_write_bytes);
    joined->running |= step->running;

    Command own = moved_command(joined, step->run.command, offsets);
    if (command->len > 0)
        g_array_append_vals(command, &(uint32_t){}, 1);
    g_array_append_vals(command, own.fragments, own.count);
}

static Recording *start_joining(const Recording *first, const Recording *longest)
{
    Recording *joined = recording_new();
    joined->path = g_strdup(longest->path);
    joined->host = longest->host;
    joined->run = (Run){.version = longest->run.version,
                        .directory = first->run.directory,
                        .method = longest->run.method,
                        .cgroup = longest->run.cgroup,
                        .started_unix_s = first->run.started_unix_s,
                        .recorder_peak_rss_bytes = UNKNOWN};
    recording_append(joined, TABLE_FRAGMENT, &PLUS);
    recording_append(joined, TABLE_PROCESS,
                     &(Process){.parent = NONE, .usage = usage_none_of(&first->processes->usage)});
    recording_append(joined, TABLE_EXEC,
                     &(Exec){.directory = first->run.directory, .jobs = UNKNOWN});
    return joined;
}

Recording *recording_join(Recording *const *steps, size_t count, GError **error)
{
    const Recording *longest = steps[0];
    for (size_t i = 0; i < count; i++)
        longest = steps[i]->run.wall_ns > longest->run.wall_ns ? steps[i] : longest;
    g_autoptr(Recording) joined = start_joining(steps[0], longest);
    g_autoptr(GArray) command = g_array_new(false, false, sizeof(uint32_t));
    Offsets offsets = {};
    for (size_t i = 0; i < count; i++)
        add_step(joined, steps[i], &offsets, command);
    joined->run.command = recording_keep_command(joined, (uint32_t *)command->data, command->len);
    joined->execs[0].command = joined->run.command;
    joined->processes[0].end_ns = joined->run.wall_ns;
    joined->processes[0].wait_status = joined->run.wait_status;
    return recording_finish(joined, error) ? g_steal_pointer(&joined) : nullptr;
}

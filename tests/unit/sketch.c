#include "tests/unit/sketch.h"

#include <math.h>

#include "base/clock.h"
#include "recording/model/core_speed.h"
#include "recording/model/words.h"
#include "recording/read/finish.h"
#include "tests/unit/unit.h"

int64_t sketch_ns(double seconds)
{
    return llround(seconds * (double)NS_PER_S);
}

static Command sketch_command(Recording *recording, const char *line)
{
    g_auto(GStrv) argv = nullptr;
    assert_true(g_shell_parse_argv(line, nullptr, &argv, nullptr));
    g_autoptr(GString) text = g_string_new(nullptr);
    for (char **word = argv; *word != nullptr; word++)
        g_string_append_printf(text, "%s%c", *word, WORD_END);
    uint32_t index = (uint32_t)recording->fragment_count;
    Fragment fragment = {g_string_chunk_insert(recording->storage, text->str), text->len};
    recording_append(recording, TABLE_FRAGMENT, &fragment);
    return recording_keep_command(recording, &index, 1);
}

Recording *sketch_new(const char *command, double wall_s, int cpus)
{
    Recording *recording = recording_new();
    recording->run.command = sketch_command(recording, command);
    recording->run.directory = "/src";
    recording->run.method = "bpf";
    recording->run.wall_ns = sketch_ns(wall_s);
    recording->run.wait_status = 0;
    recording->run.lost_events = 0;
    recording->host.online_cpus = recording->host.allowed_cpus = cpus;
    recording->host.total_memory_bytes = recording->host.memory_bytes = 16 * GIB;
    sketch_process(recording, (Sketch){.parent = NONE, .end_s = wall_s, .command = command});
    return recording;
}

int64_t sketch_process(Recording *recording, Sketch process)
{
    int64_t id = (int64_t)recording->process_count;
    Process row = {
        .id = id,
        .parent = process.parent,
        .pid = 1000 + id,
        .start_ns = sketch_ns(process.start_s),
        .end_ns = sketch_ns(process.end_s),
        .wait_status = process.wait_status,
        .usage = {.cpu_ns = sketch_ns(process.cpu_s),
                  .io_wait_ns = UNKNOWN,
                  .peak_rss_bytes = process.peak_rss_bytes,
                  .file_rss_bytes = UNKNOWN},
    };
    recording_append(recording, TABLE_PROCESS, &row);
    if (process.command != nullptr)
        sketch_exec(recording, id, process.start_s, process.directory, process.command);
    return id;
}

Exec *sketch_exec(Recording *recording, int64_t process, double time_s, const char *directory,
                  const char *command)
{
    Exec row = {
        .process = process,
        .time_ns = sketch_ns(time_s),
        .directory = g_string_chunk_insert_const(recording->storage, directory ?: "/src"),
        .command = sketch_command(recording, command),
        .jobs = UNKNOWN,
        .prior_peak_rss_bytes = UNKNOWN,
        .prior_cpu_ns = UNKNOWN,
    };
    recording_append(recording, TABLE_EXEC, &row);
    return &recording->execs[recording->exec_count - 1];
}

static RecordedFile sketch_file(Recording *recording, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, "/src");
    g_autofree char *directory = g_path_get_dirname(path);
    return (RecordedFile){g_string_chunk_insert(recording->storage, directory),
                          g_string_chunk_insert(recording->storage, strrchr(path, '/') + 1),
                          UNKNOWN, UNKNOWN};
}

void sketch_files(Recording *recording, int64_t process, FileAccess access, const char *paths)
{
    g_auto(GStrv) names = g_strsplit(paths, " ", -1);
    uint32_t first = (uint32_t)recording->file_count;
    for (char **name = names; *name != nullptr; name++) {
        RecordedFile file = sketch_file(recording, *name);
        recording_append(recording, TABLE_FILE, &file);
    }
    uint32_t bounds[] = {first, (uint32_t)recording->file_count - 1},
             count = *names != nullptr ? 2 : 0;
    FileUse use = {process,
                   recording->processes[process].start_ns,
                   access,
                   access >= ACCESS_NEEDED,
                   {recording_keep_indices(recording, bounds, count), count}};
    recording_append(recording, TABLE_FILE_USE, &use);
}

Input *sketch_input(Recording *recording, const char *path, int64_t digest, const char *includes)
{
    g_auto(GStrv) lines = g_strsplit(includes, " ", -1);
    uint32_t count = g_strv_length(lines);
    g_autofree uint32_t *indices = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        indices[i] = (uint32_t)recording->fragment_count;
        Fragment line = {g_string_chunk_insert(recording->storage, lines[i]), strlen(lines[i])};
        recording_append(recording, TABLE_FRAGMENT, &line);
    }
    Input row;
    row_clear(TABLE_INPUT, &row);
    row.file = sketch_file(recording, path);
    row.digest = digest;
    row.includes = recording_keep_command(recording, indices, count);
    recording_append(recording, TABLE_INPUT, &row);
    return &recording->inputs[recording->input_count - 1];
}

Sample *sketch_sample(Recording *recording, double time_s)
{
    Sample row;
    row_clear(TABLE_SAMPLE, &row);
    row.time_ns = sketch_ns(time_s);
    recording_append(recording, TABLE_SAMPLE, &row);
    return &recording->samples[recording->sample_count - 1];
}

void sketch_core_speed(Recording *recording, double speed)
{
    constexpr int COUNT = 100;
    for (int i = 0; i < COUNT; i++) {
        SpeedSample row = {.time_ns = recording->run.wall_ns * i / COUNT,
                           .cpu_ns = recording->run.wall_ns / COUNT,
                           .cache_ns = llround((double)REFERENCE_PROBE.cache_ns / speed),
                           .branch_ns = llround((double)REFERENCE_PROBE.branch_ns / speed),
                           .fault_ns = llround((double)REFERENCE_PROBE.fault_ns / speed)};
        recording_append(recording, TABLE_SPEED_SAMPLE, &row);
    }
}

void sketch_finish(Recording *recording)
{
    g_autoptr(GError) error = nullptr;
    if (!recording_finish(recording, &error))
        fail_msg("%s", error->message);
}

#include "recording/read/join.h"

#include <string.h>

#include "base/order.h"
#include "base/word_lists.h"
#include "recording/model/words.h"
#include "recording/read/finish.h"

/* The label that names a step. The other labels pass to the whole. */
#define STEP_LABEL "step"
/* The name of a recording in the default folder says nothing of its step. */
#define TIME_AS_NAME "????????T??????.*"

/* The whole's own fragments: what stands between the steps' commands, and its made-up program. */
enum { PLUS_FRAGMENT, PROGRAM_FRAGMENT };
static const Fragment OWN_FRAGMENTS[] = {{"+\x1f", 2}, {"(steps)\x1f", 8}};

/* What is added to a step's times, indices and counters. */
typedef struct {
    int64_t time_ns;
    int64_t process;
    uint32_t fragment;
    uint32_t file;
    Sample counters;
} Offsets;

static int64_t plus(int64_t a, int64_t b)
{
    return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : MIN(a + b, MAX_FIGURE);
}

/* A step that lacks a counter must not hide what the earlier ones counted. */
static int64_t count_on(int64_t before, int64_t count)
{
    return count == UNKNOWN && before > 0 ? before : plus(before, count);
}

static const uint32_t *moved_indices(Recording *joined, const uint32_t *indices, uint32_t count,
                                     uint32_t offset)
{
    uint32_t *moved = (uint32_t *)recording_keep_indices(joined, indices, count);
    for (uint32_t i = 0; i < count; i++)
        moved[i] += offset;
    return moved;
}

static Command moved_command(Recording *joined, Command command, const Offsets *offsets)
{
    return (Command){moved_indices(joined, command.fragments, command.count, offsets->fragment),
                     command.count};
}

/* Appends the step's rows of one table, with their times and indices moved. */
static void add_rows(Recording *joined, const Recording *step, TableId table,
                     const Offsets *offsets)
{
    RowList *list = &joined->lists[table];
    size_t first = list->count;
    for (size_t i = 0; i < step->lists[table].count; i++)
        recording_append(joined, table, table_row(table, step->lists[table].rows, i));
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
        int64_t offset = is_listed(column->name, TIME_COLUMNS) ? offsets->time_ns : 0;
        offset = is_listed(column->name, PROCESS_COLUMNS) ? offsets->process : offset;
        for (size_t i = first; i < list->count; i++) {
            void *value = (char *)table_row(table, list->rows, i) + column->offset;
            FileSet *set = value;
            if (column->type == COLUMN_FILES)
                set->bounds = moved_indices(joined, set->bounds, set->count, offsets->file);
            else if (column->type == COLUMN_COMMAND)
                *(Command *)value = moved_command(joined, *(Command *)value, offsets);
            else if (offset > 0)
                *(int64_t *)value = plus(*(int64_t *)value, offset);
        }
    }
}

/* Puts the step's processes, which were just added, beneath the made-up one. */
static void adopt_processes(Recording *joined, const Recording *step, const Offsets *offsets)
{
    Process *command = &joined->processes[offsets->process];
    for (size_t i = 0; i < step->process_count; i++)
        command[i].end_ns += offsets->time_ns;
    /* The command takes all of its step's time, so that none is the made-up process's. */
    command->parent = 0;
    command->start_ns = offsets->time_ns;
    command->end_ns = offsets->time_ns + step->run.wall_ns;
    Exec *exec = &joined->execs[joined->exec_count - step->exec_count], made_up;
    /* Without an exec, it would pass for a fork of the made-up process. */
    if (command->exec_count == 0) {
        row_clear(TABLE_EXEC, &made_up);
        made_up.process = offsets->process;
        made_up.directory = step->run.directory;
        made_up.command = moved_command(joined, step->run.command, offsets);
        recording_append(joined, TABLE_EXEC, &made_up);
        exec = &joined->execs[joined->exec_count - 1];
    }
    /* Nor is anything that it did before its exec. */
    exec->time_ns = offsets->time_ns;
    exec->prior_peak_rss_bytes = UNKNOWN;
}

/* Makes the counters in the step's samples, which were just added, go on from the earlier ones. */
static void continue_counters(Recording *joined, const Recording *step, Offsets *offsets)
{
    const Sample before = offsets->counters;
    for (size_t i = joined->sample_count - step->sample_count; i < joined->sample_count; i++) {
#define X(name)                                                               \
    joined->samples[i].name = count_on(before.name, joined->samples[i].name); \
    offsets->counters.name = MAX(offsets->counters.name, joined->samples[i].name);
        SAMPLE_COUNTERS(X)
#undef X
    }
    g_autofree int64_t *busy_ns = g_new0(int64_t, MAX_CPUS);
    for (size_t i = 0; i < joined->core_sample_count; i++) {
        CoreSample *sample = &joined->core_samples[i];
        if (i < joined->core_sample_count - step->core_sample_count)
            busy_ns[sample->core] = MAX(sample->busy_ns, 0);
        else
            sample->busy_ns = plus(sample->busy_ns, busy_ns[sample->core]);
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
    if (strcmp(step->files, FILES_ALL) != 0 && strcmp(run->files, FILES_NONE) != 0)
        run->files = step->files;
    run->is_governed = MAX(run->is_governed, step->is_governed);
    run->lost_file_events = count_on(run->lost_file_events, step->lost_file_events);
    run->lost_events = count_on(run->lost_events, step->lost_events);
    run->reaped_cpu_ns = plus(run->reaped_cpu_ns, step->reaped_cpu_ns);
    run->reaped_read_bytes = plus(run->reaped_read_bytes, step->reaped_read_bytes);
    run->reaped_write_bytes = plus(run->reaped_write_bytes, step->reaped_write_bytes);
    run->reaped_major_faults = plus(run->reaped_major_faults, step->reaped_major_faults);
    run->recorder_cpu_ns = plus(run->recorder_cpu_ns, step->recorder_cpu_ns);
    run->shed = MAX(run->shed, step->shed);
    run->stopped_ns = plus(run->stopped_ns, step->stopped_ns);
    run->recorder_peak_rss_bytes = MAX(run->recorder_peak_rss_bytes, step->recorder_peak_rss_bytes);
}

static char *wanted_name(const Recording *step)
{
    for (size_t i = step->label_count; i-- > 0;) {
        if (strcmp(step->labels[i].key, STEP_LABEL) == 0 && *step->labels[i].value)
            return g_strdup(step->labels[i].value);
    }
    g_autofree char *file = g_filename_display_basename(step->path ?: STEP_LABEL);
    g_auto(Words) words = {};
    words_read_first(&words, step, step->run.command, 1);
    if (g_pattern_match_simple(TIME_AS_NAME, file) && words.count > 0)
        return g_path_get_basename(words.argv[0]);
    const char *extension = strrchr(file, '.');
    return g_strndup(file, extension != nullptr && extension > file ? (size_t)(extension - file)
                                                                    : strlen(file));
}

static const char *name_step(Recording *joined, const Recording *step, GHashTable *taken)
{
    g_autofree char *wanted = g_strdelimit(wanted_name(step), "/", '-');
    g_autoptr(GString) name = g_string_new(wanted);
    for (int number = 2; g_hash_table_contains(taken, name->str); number++)
        g_string_printf(name, "%s-%d", wanted, number);
    char *kept = g_string_chunk_insert(joined->storage, name->str);
    g_hash_table_add(taken, kept);
    return kept;
}

static void add_step(Recording *joined, const Recording *step, Offsets *offsets, GArray *command)
{
    offsets->time_ns = joined->run.wall_ns;
    offsets->process = (int64_t)joined->process_count;
    offsets->fragment = (uint32_t)joined->fragment_count;
    offsets->file = (uint32_t)joined->file_count;
    add_rows(joined, step, TABLE_FRAGMENT, offsets);
    for (size_t i = 0; i < step->label_count; i++) {
        if (strcmp(step->labels[i].key, STEP_LABEL) != 0)
            recording_append(joined, TABLE_LABEL, &step->labels[i]);
    }
    for (TableId table = TABLE_PROCESS; table < LIST_COUNT; table++)
        add_rows(joined, step, table, offsets);
    adopt_processes(joined, step, offsets);
    continue_counters(joined, step, offsets);
    add_run(&joined->run, &step->run);
    joined->paused_ns = plus(joined->paused_ns, step->paused_ns);
    if (step->cancelled_write_bytes != UNKNOWN)
        joined->cancelled_write_bytes =
            plus(MAX(joined->cancelled_write_bytes, 0), step->cancelled_write_bytes);
    joined->running |= step->running;
    joined->has_sampled_jobs |= step->has_sampled_jobs;
    for (size_t i = joined->daemon_count - step->daemon_count; i < joined->daemon_count; i++)
        joined->daemons[i].exact_from_ns = plus(joined->daemons[i].exact_from_ns, offsets->time_ns);

    Command own = moved_command(joined, step->run.command, offsets);
    if (command->len > 0)
        g_array_append_vals(command, &(uint32_t){PLUS_FRAGMENT}, 1);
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
                        .files = FILES_ALL,
                        .started_unix_s = first->run.started_unix_s,
                        .started_unix_us = first->run.started_unix_us,
                        .recorder_peak_rss_bytes = UNKNOWN};
    for (size_t i = 0; i < G_N_ELEMENTS(OWN_FRAGMENTS); i++)
        recording_append(joined, TABLE_FRAGMENT, &OWN_FRAGMENTS[i]);
    Command program = recording_keep_command(joined, &(uint32_t){PROGRAM_FRAGMENT}, 1);
    recording_append(joined, TABLE_PROCESS,
                     &(Process){.parent = NONE, .usage = usage_none_of(&first->processes->usage)});
    recording_append(
        joined, TABLE_EXEC,
        &(Exec){.directory = first->run.directory, .expanded = program, .jobs = UNKNOWN});
    return joined;
}

static int by_start(const void *a, const void *b, void *)
{
    const Recording *x = *(Recording *const *)a, *y = *(Recording *const *)b;
    return COMPARE(x->run.started_unix_s, y->run.started_unix_s);
}

Recording *recording_join(Recording *const *recordings, size_t count, GError **error)
{
    if (count == 1)
        return recordings[0];
    g_autofree Recording **steps = g_memdup2(recordings, count * sizeof(Recording *));
    g_qsort_with_data(steps, (int)count, sizeof(Recording *), by_start, nullptr); /* stable */
    const Recording *longest = steps[0];
    for (size_t i = 0; i < count; i++)
        longest = steps[i]->run.wall_ns > longest->run.wall_ns ? steps[i] : longest;
    g_autoptr(Recording) joined = start_joining(steps[0], longest);
    g_autoptr(GArray) command = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Offsets offsets = {};
    joined->steps = g_new(Step, count);
    for (size_t i = 0; i < count; i++) {
        add_step(joined, steps[i], &offsets, command);
        joined->steps[joined->step_count++] =
            (Step){name_step(joined, steps[i], names), steps[i], offsets.time_ns, offsets.process};
    }
    joined->run.command = recording_keep_command(joined, (uint32_t *)command->data, command->len);
    joined->execs[0].command = joined->run.command;
    joined->processes[0].end_ns = joined->run.wall_ns;
    joined->processes[0].wait_status = joined->run.wait_status;
    return recording_check(joined, error) ? g_steal_pointer(&joined) : nullptr;
}

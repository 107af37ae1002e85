/* Recordings come from strangers. This is the gate that lets the analyses trust them. */
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "recording/model/execs.h"
#include "recording/model/schema.h"
#include "recording/read/cancelled_writes.h"
#include "recording/read/pauses.h"

/* A year: far beyond any build, and small enough to multiply by a count of cores. */
constexpr int64_t MAX_WALL_NS = 366 * 24 * 3600 * NS_PER_S;
/* Leaves room to add a few totals together. */
#define MAX_TOTAL (INT64_MAX / 8)
enum { MAX_CPUS = 1 << 16, MAX_JOBS = 1 << 20 };

static bool check_figures(TableId table, const void *rows, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        const char *row = (const char *)rows + i * TABLES[table].row_size;
        for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
            if (column->type != COLUMN_INTEGER)
                continue;
            int64_t value = COLUMN_IN(row, column, const int64_t);
            if (value < UNKNOWN || value > MAX_TOTAL)
                return fail(error, "%s.%s has the impossible value %" G_GINT64_FORMAT,
                            TABLES[table].name, column->name, value);
        }
    }
    return true;
}

/* Each figure is at most MAX_TOTAL, so the sums cannot overflow before they are found out. */
static bool check_sampled_totals(const Recording *recording, GError **error)
{
    int64_t memory = 0, neighbours = 0;
    for (size_t i = 0; i < recording->memory_sample_count && memory <= MAX_TOTAL; i++)
        memory += recording->memory_samples[i].bytes + recording->memory_samples[i].file_bytes;
    for (size_t i = 0; i < recording->neighbour_count && neighbours <= MAX_TOTAL; i++)
        neighbours += recording->neighbours[i].cpu_ns + recording->neighbours[i].io_bytes;
    return MAX(memory, neighbours) <= MAX_TOTAL ||
           fail(error, "its samples have impossible totals");
}

static bool check_all_figures(const Recording *recording, GError **error)
{
    const Host *host = &recording->host;
    if (host->online_cpus > MAX_CPUS || host->allowed_cpus > MAX_CPUS)
        return fail(error, "the host has an impossible number of cores");
#define X(type, rows, count, table) \
    check_figures(table, recording->rows, recording->count, error) &&
    return RECORDING_LISTS(X) check_figures(TABLE_RUN, &recording->run, 1, error) &&
           check_figures(TABLE_HOST, host, 1, error) &&
           check_figures(TABLE_EXIT, recording->processes, recording->process_count, error);
#undef X
}

/* A recording that was cut short ends with the last thing that it saw. */
static bool settle_wall_time(Recording *recording, GError **error)
{
    int64_t *wall_ns = &recording->run.wall_ns;
    if (!recording_is_complete(recording)) {
        *wall_ns = MAX(*wall_ns, 0);
        for (size_t i = 0; i < recording->process_count; i++) {
            const Process *process = &recording->processes[i];
            *wall_ns = MAX(*wall_ns, MAX(process->start_ns, process->end_ns));
        }
        for (size_t i = 0; i < recording->sample_count; i++)
            *wall_ns = MAX(*wall_ns, recording->samples[i].time_ns);
    }
    return (*wall_ns >= 0 && *wall_ns <= MAX_WALL_NS) ||
           fail(error, "the build has an impossible duration");
}

static bool settle_processes(Recording *recording, GError **error)
{
    int64_t wall_ns = recording->run.wall_ns;
    Usage total = USAGE_UNKNOWN;
    if (recording->process_count == 0)
        return fail(error, "it holds no process");
    for (size_t i = 0; i < recording->process_count; i++) {
        Process *process = &recording->processes[i];
        if (process->id != (int64_t)i)
            return fail(error, "process %zu is missing", i);
        if (process->parent >= process->id || (process->parent == NONE && i > 0))
            return fail(error, "process %zu does not descend from the command", i);
        if (process->start_ns < 0 ||
            (process->end_ns != UNKNOWN && process->end_ns < process->start_ns))
            return fail(error, "process %zu has an impossible start or end", i);
        usage_fold(&total, &process->usage);
        for (size_t m = 0; m < USAGE_METRIC_COUNT; m++) {
            if (usage_get(&total, &USAGE_METRIC_TABLE[m]) > MAX_TOTAL)
                return fail(error, "the total of %s is impossible", USAGE_METRIC_TABLE[m].key);
        }
        if (total.cancelled_write_bytes > MAX_TOTAL)
            return fail(error, "the total of cancelled_write_bytes is impossible");
        int64_t earliest_ns = i > 0 ? recording->processes[process->parent].start_ns : 0;
        process->start_ns = CLAMP(process->start_ns, earliest_ns, wall_ns);
        process->end_ns = process->end_ns == UNKNOWN
                              ? wall_ns
                              : CLAMP(process->end_ns, process->start_ns, wall_ns);
        process->first_exec = process->exec_count = 0;
    }
    if (recording->processes[0].wait_status == UNKNOWN)
        recording->processes[0].wait_status = recording->run.wait_status;
    return true;
}

static int compare_execs(const void *a, const void *b, void *)
{
    const Exec *x = a, *y = b;
    if (x->process != y->process)
        return x->process < y->process ? -1 : 1;
    return (x->time_ns > y->time_ns) - (x->time_ns < y->time_ns);
}

static bool settle_execs(Recording *recording, GError **error)
{
    if (recording->exec_count > 0)
        qsort_r(recording->execs, recording->exec_count, sizeof(Exec), compare_execs, nullptr);
    for (size_t i = 0; i < recording->exec_count; i++) {
        Exec *exec = &recording->execs[i];
        if (exec->process < 0 || exec->process >= (int64_t)recording->process_count)
            return fail(error, "an exec belongs to no process");
        if (exec->time_ns < 0)
            return fail(error, "an exec has no time");
        Process *process = &recording->processes[exec->process];
        if (process->exec_count++ == 0)
            process->first_exec = (uint32_t)i;
        exec->time_ns = CLAMP(exec->time_ns, process->start_ns, process->end_ns);
        exec->directory = exec->directory ?: "";
        exec->jobs = MIN(exec->jobs, MAX_JOBS);
    }
    return true;
}

/* The last samples are taken just after the command ends; they count as taken at its end. */
static bool settle_times(TableId table, void *rows, size_t count, int64_t wall_ns, GError **error)
{
    const Column *column = TABLES[table].columns;
    while (strcmp(column->name, "time_ns") != 0)
        column++;
    int64_t previous_ns = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t *time_ns = &COLUMN_IN((char *)rows + i * TABLES[table].row_size, column, int64_t);
        if (*time_ns < previous_ns)
            return fail(error, "the times in %s are out of order", TABLES[table].name);
        previous_ns = *time_ns;
        *time_ns = MIN(*time_ns, wall_ns);
    }
    return true;
}

static bool settle_samples(Recording *r, GError **error)
{
    int64_t wall_ns = r->run.wall_ns;
    for (size_t i = 0; i < r->memory_sample_count; i++) {
        int64_t process = r->memory_samples[i].process;
        if (process < 0 || process >= (int64_t)r->process_count)
            return fail(error, "a memory sample belongs to no process");
    }
    for (size_t i = 0; i < r->core_sample_count; i++) {
        if (r->core_samples[i].core < 0 || r->core_samples[i].core >= MAX_CPUS)
            return fail(error, "a core sample belongs to no core");
    }
    for (size_t i = 0; i < r->neighbour_count; i++) {
        Neighbour *neighbour = &r->neighbours[i];
        neighbour->name = neighbour->name ?: "";
        neighbour->start_ns = CLAMP(neighbour->start_ns, 0, MIN(neighbour->time_ns, wall_ns));
    }
    return settle_times(TABLE_SAMPLE, r->samples, r->sample_count, wall_ns, error) &&
           settle_times(TABLE_CORE_SAMPLE, r->core_samples, r->core_sample_count, wall_ns, error) &&
           settle_times(TABLE_MEMORY_SAMPLE, r->memory_samples, r->memory_sample_count, wall_ns,
                        error) &&
           settle_times(TABLE_TMPFS_SAMPLE, r->tmpfs_samples, r->tmpfs_sample_count, wall_ns,
                        error) &&
           settle_times(TABLE_PAUSE, r->pauses, r->pause_count, wall_ns, error) &&
           settle_times(TABLE_NEIGHBOUR, r->neighbours, r->neighbour_count, wall_ns, error);
}

static bool settle_text(Recording *recording, GError **error)
{
    recording->run.directory = recording->run.directory ?: "";
    recording->run.method = recording->run.method ?: "";
    for (size_t i = 0; i < recording->label_count; i++) {
        if (recording->labels[i].key == nullptr || recording->labels[i].value == nullptr)
            return fail(error, "a label lacks its key or value");
    }
    for (size_t i = 0; i < recording->stage_rule_count; i++) {
        if (recording->stage_rules[i].name == nullptr)
            return fail(error, "a stage rule has no name");
    }
    for (size_t i = 0; i < recording->blind_spot_count; i++) {
        if (recording->blind_spots[i].text == nullptr)
            return fail(error, "a blind spot has no text");
    }
    return true;
}

bool recording_finish(Recording *recording, GError **error)
{
    bool sound = check_all_figures(recording, error) && check_sampled_totals(recording, error) &&
                 settle_wall_time(recording, error) && settle_processes(recording, error) &&
                 settle_execs(recording, error) && settle_samples(recording, error) &&
                 settle_text(recording, error);
    if (!sound)
        return false;
    execs_settle_priors(recording);
    cancelled_writes_remove(recording);
    pauses_remove(recording);
    return true;
}

#include "recording/read/finish.h"

#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/merge_sort.h"
#include "base/order.h"
#include "recording/model/execs.h"
#include "recording/read/corrections.h"

/* A year: far beyond any build, and small enough to multiply by a count of cores. */
constexpr int64_t MAX_WALL_NS = 366 * 24 * 3600 * NS_PER_S;

/* If all the figures that the analyses add up fit in one sum, then no sum of theirs overflows. */
static bool check_totals(const Recording *recording, GError **error)
{
    __int128 total = 0;
    for (size_t i = 0; i < recording->process_count; i++) {
#define X(field, ...) total += recording->processes[i].usage.field;
        USAGE_FIELDS(X)
#undef X
    }
    for (size_t i = 0; i < recording->memory_sample_count; i++)
        total += recording->memory_samples[i].bytes + recording->memory_samples[i].file_bytes;
    if (recording->counter_row_count > 0) {
        const HardwareCount *last = &recording->counter_rows[recording->counter_row_count - 1];
        total += last->instructions + last->cycles;
    }
    for (size_t i = 0; i < recording->neighbour_count; i++)
        total += recording->neighbours[i].cpu_ns + recording->neighbours[i].io_bytes;
    for (size_t i = 0; i < recording->input_count; i++) {
#define X(field) total += recording->inputs[i].code.field;
        CODE_MEASURES(X)
#undef X
    }
    for (size_t i = 0; i < recording->time_trace_count; i++)
        total += recording->time_traces[i].headers_ns;
    for (size_t i = 0; i < recording->header_time_count; i++) {
        const HeaderTime *time = &recording->header_times[i];
        total += time->compiles + time->parse_ns + time->self_ns;
    }
    return total <= MAX_FIGURE || fail(error, "its figures have an impossible total");
}

/* A recording that was cut short ends with the last thing that it saw. */
static bool finish_wall_time(Recording *recording, GError **error)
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

static bool finish_processes(Recording *recording, GError **error)
{
    int64_t wall_ns = recording->run.wall_ns;
    if (recording->process_count == 0)
        return fail(error, "it holds no process");
    for (size_t i = 0; i < recording->process_count; i++) {
        Process *process = &recording->processes[i];
        if (process->parent >= process->id || (process->parent == NONE && i > 0))
            return fail(error, "process %zu does not descend from the command", i);
        if (process->start_ns < 0 ||
            (process->end_ns != UNKNOWN && process->end_ns < process->start_ns))
            return fail(error, "process %zu has an impossible start or end", i);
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

static bool check_process_columns(const Recording *recording, GError **error)
{
    for (TableId table = 0; table < LIST_COUNT; table++) {
        const Column *column = table_column(table, "process");
        RowList list = recording->lists[table];
        for (size_t i = 0; column != nullptr && i < list.count; i++) {
            int64_t process = COLUMN_IN(table_row(table, list.rows, i), column, int64_t);
            if (process < 0 || process >= (int64_t)recording->process_count)
                return fail(error, "a row of %s belongs to no process", TABLES[table].name);
        }
    }
    return true;
}

static int compare_execs(const void *a, const void *b)
{
    const Exec *x = a, *y = b;
    return COMPARE(x->process, y->process) ?: COMPARE(x->time_ns, y->time_ns);
}

static bool finish_execs(Recording *recording, GError **error)
{
    merge_sort(recording->execs, recording->exec_count, sizeof(Exec), compare_execs);
    for (size_t i = 0; i < recording->exec_count; i++) {
        Exec *exec = &recording->execs[i];
        if (exec->time_ns < 0)
            return fail(error, "an exec has no time");
        Process *process = &recording->processes[exec->process];
        if (process->exec_count++ == 0)
            process->first_exec = (uint32_t)i;
        exec->time_ns = CLAMP(exec->time_ns, process->start_ns, process->end_ns);
        exec->directory = exec->directory ?: "";
        exec->jobs = MIN(exec->jobs, MAX_SLOTS);
    }
    return true;
}

/* The last samples are taken just after the command ends; they count as taken at its end. */
static bool finish_sample_times(Recording *recording, TableId table, GError **error)
{
    const Column *column = table_column(table, "time_ns");
    RowList list = recording->lists[table];
    int64_t previous_ns = 0;
    for (size_t i = 0; i < list.count; i++) {
        int64_t *time_ns = &COLUMN_IN(table_row(table, list.rows, i), column, int64_t);
        if (*time_ns < previous_ns)
            return fail(error, "the times in %s are out of order", TABLES[table].name);
        previous_ns = *time_ns;
        *time_ns = MIN(*time_ns, recording->run.wall_ns);
    }
    return true;
}

static bool finish_samples(Recording *recording, GError **error)
{
    if (recording->host.online_cpus > MAX_CPUS || recording->host.allowed_cpus > MAX_CPUS)
        return fail(error, "the host has an impossible number of cores");
    for (TableId table = TABLE_SAMPLE; table < LIST_COUNT; table++) {
        if (!finish_sample_times(recording, table, error))
            return false;
    }
    for (size_t i = 0; i < recording->core_sample_count; i++) {
        if (recording->core_samples[i].core < 0 || recording->core_samples[i].core >= MAX_CPUS)
            return fail(error, "a core sample belongs to no core");
    }
    for (size_t i = 0; i < recording->neighbour_count; i++) {
        Neighbour *neighbour = &recording->neighbours[i];
        neighbour->name = neighbour->name ?: "";
        neighbour->start_ns = CLAMP(neighbour->start_ns, 0, neighbour->time_ns);
    }
    return true;
}

static bool finish_observations(Recording *recording, GError **error)
{
    for (size_t i = 0; i < recording->file_use_count; i++) {
        FileUse *use = &recording->file_uses[i];
        if (use->access >= ACCESS_COUNT)
            return fail(error, "a file was used in an unknown way");
        const Process *process = &recording->processes[use->process];
        use->time_ns = CLAMP(use->time_ns, process->start_ns, process->end_ns);
    }
    for (size_t i = 0; i < recording->rule_file_count; i++) {
        if (recording->rule_files[i].role >= RULE_COUNT)
            return fail(error, "a file has an unknown role in a rule");
    }
    for (size_t i = 0; i < recording->wait_count; i++) {
        Wait *wait = &recording->waits[i];
        if (wait->kind < 0 || wait->kind >= WAIT_COUNT)
            return fail(error, "a wait is of an unknown kind");
        wait->start_ns = CLAMP(wait->start_ns, 0, wait->time_ns);
        wait->peer = wait->peer < (int64_t)recording->process_count ? wait->peer : UNKNOWN;
    }
    for (size_t i = 0; i < recording->hold_count; i++) {
        Hold *hold = &recording->holds[i];
        const Process *process = &recording->processes[hold->process];
        hold->start_ns = CLAMP(hold->start_ns, process->start_ns, process->end_ns);
        hold->time_ns = CLAMP(hold->time_ns, hold->start_ns, process->end_ns);
    }
    for (size_t i = 0; i < recording->prerequisite_count; i++) {
        Prerequisite *row = &recording->prerequisites[i];
        row->earlier =
            row->earlier >= 0 && row->earlier < row->process ? row->earlier : row->process;
    }
    for (size_t i = 0; i < recording->job_limit_count; i++) {
        JobLimit *limit = &recording->job_limits[i];
        limit->slots = CLAMP(limit->slots, 1, MAX_SLOTS);
        limit->setting = limit->setting ?: "";
    }
    return true;
}

static int by_time(const void *a, const void *b, void *)
{
    return COMPARE(((const MemorySample *)a)->time_ns, ((const MemorySample *)b)->time_ns);
}

/* Their rows are held back until they are adopted, and so come late. */
static bool finish_daemons(Recording *recording, GError **error)
{
    if (recording->daemon_count > MAX_DAEMONS * recording_step_count(recording))
        return fail(error, "it has an impossible number of daemons");
    for (size_t i = 0; i < recording->daemon_count; i++) {
        Daemon *daemon = &recording->daemons[i];
        if (daemon->process == 0 || daemon->allowed_cpus > MAX_CPUS)
            return fail(error, "a daemon is impossible");
        daemon->name = daemon->name ?: "";
        daemon->program = daemon->program ?: daemon->name;
    }
    for (size_t i = 0; i < recording->daemon_sample_count; i++) {
        int64_t *time_ns = &recording->daemon_samples[i].time_ns;
        *time_ns = CLAMP(*time_ns, 0, recording->run.wall_ns);
    }
    for (size_t i = 0; i < recording->served_count; i++) {
        Served *row = &recording->served[i];
        row->client = row->client < row->process ? row->client : NONE;
    }
    if (recording->daemon_count > 0)
        g_qsort_with_data(recording->memory_samples, (int)recording->memory_sample_count,
                          sizeof(MemorySample), by_time, nullptr); /* stable */
    return true;
}

bool recording_check(Recording *recording, GError **error)
{
    recording->run.directory = recording->run.directory ?: "";
    recording->run.files = recording->run.files ?: FILES_NONE;
    recording->run.method = recording->run.method ?: "";
    return check_totals(recording, error) && finish_wall_time(recording, error) &&
           finish_processes(recording, error) && check_process_columns(recording, error) &&
           finish_execs(recording, error) && finish_daemons(recording, error) &&
           finish_samples(recording, error) && finish_observations(recording, error);
}

bool recording_finish(Recording *recording, GError **error)
{
    if (!recording_check(recording, error))
        return false;
    execs_reconcile_priors(recording);
    hardware_counts_merge(recording);
    daemons_merge(recording);
    cancelled_writes_remove(recording);
    pauses_remove(recording);
    return true;
}

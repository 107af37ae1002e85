#include "recording/model/schema.h"

#include <string.h>

/* ROW is redefined for each table, so that the lists of fields need not name their struct. */
#define COLUMN(name, type) {#name, type, offsetof(ROW, name), false},
#define INTEGER(name) COLUMN(name, COLUMN_INTEGER)
#define TEXT(name) COLUMN(name, COLUMN_TEXT)
#define REQUIRED(name, type) {#name, type, offsetof(ROW, name), true},
#define METRIC(name, ...) {#name, COLUMN_INTEGER, offsetof(ROW, usage.name), false},
#define MEASURE(name) {#name, COLUMN_INTEGER, offsetof(ROW, code.name), false},
#define OF_FILE(name, type) {#name, type, offsetof(ROW, file.name), (type) == COLUMN_SHARED},
#define TABLE(name, ...) {name, (const Column[]){__VA_ARGS__{}}, sizeof(ROW)}

// clang-format off
const Table TABLES[TABLE_COUNT] = {
#define ROW Run
    [TABLE_RUN] = TABLE("run", RUN_FIELDS(INTEGER, TEXT) COLUMN(command, COLUMN_COMMAND)),
#undef ROW
#define ROW Host
    [TABLE_HOST] = TABLE("host", HOST_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW Fragment
    [TABLE_FRAGMENT] = TABLE("fragment", TEXT(text)),
#undef ROW
#define ROW Label
    [TABLE_LABEL] = TABLE("label", REQUIRED(key, COLUMN_TEXT) REQUIRED(value, COLUMN_TEXT)),
#undef ROW
#define ROW StageRule
    [TABLE_STAGE_RULE] = TABLE("stage_rule",
        REQUIRED(name, COLUMN_TEXT) TEXT(command) TEXT(directory)),
#undef ROW
#define ROW BlindSpot
    [TABLE_BLIND_SPOT] = TABLE("blind_spot", REQUIRED(text, COLUMN_TEXT)),
#undef ROW
#define ROW Process
    [TABLE_PROCESS] = TABLE("process", INTEGER(id) INTEGER(parent) INTEGER(pid) INTEGER(start_ns)),
    [TABLE_EXIT] = TABLE("exit",
        {"process", COLUMN_INTEGER, offsetof(ROW, id), false},
        INTEGER(end_ns) INTEGER(wait_status) USAGE_FIELDS(METRIC)),
#undef ROW
#define ROW Exec
    [TABLE_EXEC] = TABLE("exec",
        INTEGER(process) INTEGER(time_ns) COLUMN(directory, COLUMN_SHARED)
        COLUMN(command, COLUMN_COMMAND) COLUMN(expanded, COLUMN_COMMAND)
        INTEGER(truncated) INTEGER(jobs) INTEGER(jobserver)
        INTEGER(prior_peak_rss_bytes) INTEGER(prior_cpu_ns) TEXT(cache)),
#undef ROW
#define ROW Hold
    [TABLE_HOLD] = TABLE("hold",
        INTEGER(process) REQUIRED(start_ns, COLUMN_INTEGER) REQUIRED(time_ns, COLUMN_INTEGER)
        INTEGER(is_pause)),
#undef ROW
#define ROW RecordedFile
    [TABLE_FILE] = TABLE("file",
        REQUIRED(directory, COLUMN_SHARED) REQUIRED(name, COLUMN_SHARED)
        INTEGER(size_bytes) INTEGER(modified_unix_us)),
#undef ROW
#define ROW FileUse
    [TABLE_FILE_USE] = TABLE("file_use",
        INTEGER(process) REQUIRED(time_ns, COLUMN_INTEGER) REQUIRED(access, COLUMN_INTEGER)
        INTEGER(is_declared) COLUMN(files, COLUMN_FILES)),
#undef ROW
#define ROW Input
    [TABLE_INPUT] = TABLE("input",
        OF_FILE(directory, COLUMN_SHARED) OF_FILE(name, COLUMN_SHARED)
        OF_FILE(size_bytes, COLUMN_INTEGER) OF_FILE(modified_unix_us, COLUMN_INTEGER)
        INTEGER(digest) CODE_MEASURES(MEASURE) COLUMN(includes, COLUMN_COMMAND)
        TEXT(found_as) INTEGER(search_rank)),
#undef ROW
#define ROW TimeTrace
    [TABLE_TIME_TRACE] = TABLE("time_trace",
        INTEGER(process) REQUIRED(headers_ns, COLUMN_INTEGER)),
#undef ROW
#define ROW HeaderTime
    [TABLE_HEADER_TIME] = TABLE("header_time",
        REQUIRED(path, COLUMN_TEXT) REQUIRED(compiles, COLUMN_INTEGER)
        REQUIRED(parse_ns, COLUMN_INTEGER) REQUIRED(self_ns, COLUMN_INTEGER)),
#undef ROW
#define ROW RuleFile
    [TABLE_RULE_FILE] = TABLE("rule_file",
        INTEGER(process) REQUIRED(role, COLUMN_INTEGER) OF_FILE(directory, COLUMN_SHARED)
        OF_FILE(name, COLUMN_SHARED) OF_FILE(modified_unix_us, COLUMN_INTEGER)),
#undef ROW
#define ROW JobLimit
    [TABLE_JOB_LIMIT] = TABLE("job_limit", JOB_LIMIT_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW Prerequisite
    [TABLE_PREREQUISITE] = TABLE("prerequisite", PREREQUISITE_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW Daemon
    [TABLE_DAEMON] = TABLE("daemon", DAEMON_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW DaemonSample
    [TABLE_DAEMON_SAMPLE] = TABLE("daemon_sample", DAEMON_SAMPLE_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW Served
    [TABLE_SERVED] = TABLE("served", SERVED_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW HardwareCount
    [TABLE_HARDWARE_COUNT] = TABLE("hardware_count", HARDWARE_COUNT_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW Wait
    [TABLE_WAIT] = TABLE("wait", WAIT_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW Sample
    [TABLE_SAMPLE] = TABLE("sample", SAMPLE_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW CoreSample
    [TABLE_CORE_SAMPLE] = TABLE("core_sample", CORE_SAMPLE_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW SpeedSample
    [TABLE_SPEED_SAMPLE] = TABLE("speed_sample", SPEED_SAMPLE_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW MemorySample
    [TABLE_MEMORY_SAMPLE] = TABLE("memory_sample", MEMORY_SAMPLE_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW TmpfsSample
    [TABLE_TMPFS_SAMPLE] = TABLE("tmpfs_sample", TMPFS_SAMPLE_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW Pause
    [TABLE_PAUSE] = TABLE("pause", PAUSE_FIELDS(INTEGER, TEXT)),
#undef ROW
#define ROW Neighbour
    [TABLE_NEIGHBOUR] = TABLE("neighbour", NEIGHBOUR_FIELDS(INTEGER, TEXT)),
#undef ROW
};
// clang-format on

const Column *table_column(TableId table, const char *name)
{
    const Column *column = TABLES[table].columns;
    while (column->name != nullptr && strcmp(column->name, name) != 0)
        column++;
    return column->name != nullptr ? column : nullptr;
}

static void clear_figures(TableId table, void *row)
{
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
        if (column->type == COLUMN_INTEGER)
            COLUMN_IN(row, column, int64_t) = UNKNOWN;
    }
}

void row_clear(TableId table, void *row)
{
    memset(row, 0, TABLES[table].row_size);
    clear_figures(table, row);
    if (table == TABLE_PROCESS)
        clear_figures(TABLE_EXIT, row);
}

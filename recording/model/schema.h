/* The rows of a recording, and the SQLite table that each kind is stored in. */
#pragma once

#include <glib.h>

#include "recording/model/daemons.h"
#include "recording/model/observations.h"
#include "toolchains/code_measures.h"

/* Stands for "no such row" in an index field. */
constexpr int64_t NONE = -1;

/* No figure is larger, which leaves room to add a few together. */
constexpr int64_t MAX_FIGURE = INT64_MAX / 8;
/* Far beyond any real machine or -j, and small enough to size an array by. */
enum { MAX_CPUS = 1 << 16, MAX_SLOTS = 1 << 20 };
/* In one recording. Each takes a pass over its samples. */
enum { MAX_DAEMONS = 64 };

/* A command line, as the indices of its fragments of text. See recording/model/words.h. */
typedef struct {
    const uint32_t *fragments;
    uint32_t count;
} Command;

typedef struct {
    const char *text;
    size_t length;
} Fragment;

/* What a tracer that cannot keep up leaves undone. Each includes those before it. */
typedef enum {
    SHED_NOTHING,
    SHED_DETAIL, /* no dependency file is read, and nothing from /proc at an exit */
    SHED_JOBS,   /* a program other than a build tool is let go as it starts, and polled */
    SHED_ALL,    /* so is any process as it forks */
} Shedding;

#define RUN_FIELDS(X, T)                                                                         \
    T(version)                                                                                   \
    T(directory)                                                                                 \
    T(method)          /* "bpf", "ptrace" or "sample" */                                         \
    T(cgroup)          /* "v1", "v2", or null where the build had none of its own */             \
    T(files)           /* how many were recorded: FILES_ALL and so on */                         \
    T(missing_program) /* of a failed build: a setting such as "CC=x", where x does not exist */ \
    X(started_unix_us) /* to compare with files' times */                                        \
    X(started_unix_s)                                                                            \
    X(wall_ns)                                                                                   \
    X(wait_status) /* as wait(2) gives it; UNKNOWN where the recording was cut short */          \
    X(is_governed) /* 1 where --govern was in force */                                           \
    X(lost_events)                                                                               \
    X(lost_file_events)                                                                          \
    X(outputs)       /* the rule files that are outputs: a measure of how much it built */       \
    X(found_outputs) /* those of them that an earlier build had left */                          \
    X(reaped_cpu_ns) /* wait(2)'s totals for the command and all that it waited for */           \
    X(reaped_read_bytes)                                                                         \
    X(reaped_write_bytes)                                                                        \
    X(reaped_major_faults)                                                                       \
    X(recorder_cpu_ns) /* buildstat's own cost */                                                \
    X(recorder_peak_rss_bytes)                                                                   \
    X(shed)       /* the most, as a Shedding */                                                  \
    X(stopped_ns) /* how long processes waited for the tracer, summed over them */

typedef struct {
    RUN_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
    Command command;
} Run;

typedef struct {
    int64_t id;     /* its index; the command itself is 0 */
    int64_t parent; /* the process that forked it, or NONE */
    int64_t pid;
    int64_t start_ns;
    int64_t end_ns;      /* the end of the build, for one that outlived it */
    int64_t wait_status; /* UNKNOWN where its exit was not seen */
    uint32_t first_exec; /* its execs are contiguous, in time order */
    uint32_t exec_count; /* 0 for a plain fork */
    Usage usage;
} Process;

/* A script shows as its interpreter: `./configure` is `/bin/sh ./configure`. */
typedef struct {
    int64_t process;
    int64_t time_ns;
    const char *directory; /* absolute, or "" where unknown */
    Command command;
    Command expanded;  /* with @response files replaced by their words; empty if it had none */
    int64_t truncated; /* 1 where the command was longer than what is kept */
    int64_t jobs;      /* -j in the MAKEFLAGS it inherited: 0 for no limit, UNKNOWN for none */
    int64_t jobserver; /* 1 where those MAKEFLAGS named a jobserver */
    const char *cache; /* the compiler cache that ran under another name, or null */
    /* The peak of the program that it replaced. At a process's first exec that is its parent's,
     * which a fork goes on running. The peak of its last program is in Process.usage. */
    int64_t prior_peak_rss_bytes;
    int64_t prior_cpu_ns; /* its process's so far. See recording/model/execs.h */
} Exec;

/* What one version of a compiler's input held. See recording/model/inputs.h. */
typedef struct {
    RecordedFile file;
    int64_t digest;    /* the same for the same contents, on any host; or UNKNOWN */
    CodeMeasures code; /* UNKNOWN outside the C family */
    Command includes;  /* one fragment for each of its #include lines, in order */
    /* A system header that dependency files leave out is found by following #include lines, so no
     * compile may have read it. Only such a header has these two, and it has no digest. */
    const char *found_as; /* its name within a directory of the compiler's search path */
    int64_t search_rank;  /* of that directory; the lowest is searched first */
} Input;

/* A compile whose time trace is counted in the header times. */
typedef struct {
    int64_t process;    /* one whose command asks for the trace */
    int64_t headers_ns; /* in all of its headers together */
} TimeTrace;

/* A header may have several rows, which add up. The times are elapsed ones. */
typedef struct {
    const char *path;
    int64_t compiles; /* whose traces list it; they leave out what is quick */
    int64_t parse_ns; /* in those together, with all that it brought in */
    int64_t self_ns;  /* the same, without the headers that the traces list within it */
} HeaderTime;

typedef struct {
    const char *key;
    const char *value;
} Label;

/* From the config file. A rule has a command (regular expression), a directory (glob), or both. */
typedef struct {
    const char *name;
    const char *command;
    const char *directory;
} StageRule;

/* Something that the capture knows it missed. */
typedef struct {
    const char *text;
} BlindSpot;

/* Row type, array and count in Recording, and the table's identifier. From TABLE_SAMPLE on, the
 * rows are in order of their time_ns. */
#define RECORDING_LISTS(X)                                                    \
    X(Fragment, fragments, fragment_count, TABLE_FRAGMENT)                    \
    X(Label, labels, label_count, TABLE_LABEL)                                \
    X(StageRule, stage_rules, stage_rule_count, TABLE_STAGE_RULE)             \
    X(BlindSpot, blind_spots, blind_spot_count, TABLE_BLIND_SPOT)             \
    X(Process, processes, process_count, TABLE_PROCESS)                       \
    X(Exec, execs, exec_count, TABLE_EXEC)                                    \
    X(Hold, holds, hold_count, TABLE_HOLD)                                    \
    X(RecordedFile, files, file_count, TABLE_FILE)                            \
    X(FileUse, file_uses, file_use_count, TABLE_FILE_USE)                     \
    X(Input, inputs, input_count, TABLE_INPUT)                                \
    X(TimeTrace, time_traces, time_trace_count, TABLE_TIME_TRACE)             \
    X(HeaderTime, header_times, header_time_count, TABLE_HEADER_TIME)         \
    X(RuleFile, rule_files, rule_file_count, TABLE_RULE_FILE)                 \
    X(JobLimit, job_limits, job_limit_count, TABLE_JOB_LIMIT)                 \
    X(Prerequisite, prerequisites, prerequisite_count, TABLE_PREREQUISITE)    \
    X(Daemon, daemons, daemon_count, TABLE_DAEMON)                            \
    X(DaemonSample, daemon_samples, daemon_sample_count, TABLE_DAEMON_SAMPLE) \
    X(Served, served, served_count, TABLE_SERVED)                             \
    X(HardwareCount, counter_rows, counter_row_count, TABLE_HARDWARE_COUNT)   \
    X(Sample, samples, sample_count, TABLE_SAMPLE)                            \
    X(CoreSample, core_samples, core_sample_count, TABLE_CORE_SAMPLE)         \
    X(SpeedSample, speed_samples, speed_sample_count, TABLE_SPEED_SAMPLE)     \
    X(MemorySample, memory_samples, memory_sample_count, TABLE_MEMORY_SAMPLE) \
    X(TmpfsSample, tmpfs_samples, tmpfs_sample_count, TABLE_TMPFS_SAMPLE)     \
    X(Wait, waits, wait_count, TABLE_WAIT)                                    \
    X(Pause, pauses, pause_count, TABLE_PAUSE)                                \
    X(Neighbour, neighbours, neighbour_count, TABLE_NEIGHBOUR)

typedef enum {
#define X(type, rows, count, table) table,
    RECORDING_LISTS(X)
#undef X
        LIST_COUNT,
    TABLE_RUN = LIST_COUNT,
    TABLE_HOST,
    TABLE_EXIT, /* the other half of Process */
    TABLE_COUNT
} TableId;

typedef enum {
    COLUMN_INTEGER, /* int64_t; UNKNOWN is null */
    COLUMN_TEXT,    /* const char * */
    COLUMN_SHARED,  /* const char *, stored as the id of a fragment */
    COLUMN_COMMAND, /* Command, stored as a JSON array of fragment ids */
    COLUMN_FILES,   /* FileSet, stored as a JSON array of file ids */
} ColumnType;

/* In any table, columns of these names hold a moment of the build, and the index of a process. */
#define TIME_COLUMNS "time_ns start_ns end_ns"
#define PROCESS_COLUMNS "process id parent peer earlier client"

typedef struct {
    const char *name;
    ColumnType type;
    size_t offset;
    bool is_required; /* a recording in which it is null is damaged */
} Column;

typedef struct {
    const char *name;
    const Column *columns; /* ends with one that has no name */
    size_t row_size;
} Table;

extern const Table TABLES[TABLE_COUNT];

#define COLUMN_IN(row, column, type) (*(type *)((char *)(row) + (column)->offset))

static inline void *table_row(TableId table, void *rows, size_t index)
{
    return (char *)rows + index * TABLES[table].row_size;
}

/* Null where the table has none of that name. */
const Column *table_column(TableId table, const char *name);
/* Sets a row's figures to UNKNOWN and all else to zero. */
void row_clear(TableId table, void *row);

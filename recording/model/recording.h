/* A recording in memory: the raw facts of one build, from which every analysis is computed.
 *
 * A loaded recording is consistent. Indices are in range, times lie within [0, run.wall_ns], a
 * parent precedes its children, rows with a time are in time order, no sum of a metric overflows,
 * and all text is valid UTF-8 (though it may hold control characters).
 *
 * Its pauses are cut out of every time, and its cancelled writes out of every write_bytes. */
#pragma once

#include <glib.h>

#include "recording/model/samples.h"

/* Stands for "no such row" in an index field. */
constexpr int64_t NONE = -1;

/* A command line, as indices of the text fragments that it is made of. See recording/model/words.h.
 */
typedef struct {
    const uint32_t *fragments;
    uint32_t count;
} Command;

typedef struct {
    const char *text;
    size_t length;
} Fragment;

#define RUN_FIELDS(X, T)                                                                \
    T(version)                                                                          \
    T(directory)                                                                        \
    T(method) /* "bpf", "ptrace" or "sample" */                                         \
    T(cgroup) /* "v1", "v2", or null where the build had none of its own */             \
    X(started_unix_s)                                                                   \
    X(wall_ns)                                                                          \
    X(wait_status) /* as wait(2) gives it; UNKNOWN where the recording was cut short */ \
    X(lost_events)                                                                      \
    X(reaped_cpu_ns) /* wait(2)'s totals for the command and all that it waited for */  \
    X(reaped_read_bytes)                                                                \
    X(reaped_write_bytes)                                                               \
    X(reaped_major_faults)                                                              \
    X(recorder_cpu_ns) /* buildstat's own cost */                                       \
    X(recorder_peak_rss_bytes)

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
    Usage usage;
    uint32_t first_exec; /* its execs are contiguous, in time order */
    uint32_t exec_count; /* 0 for a plain fork */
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
    /* The peak of the program that it replaced. At a process's first exec that is its parent's,
     * which a fork goes on running. The peak of its last program is in Process.usage. */
    int64_t prior_peak_rss_bytes;
    int64_t prior_cpu_ns; /* its process's so far. See recording/model/execs.h */
} Exec;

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

/* Row type, array and count in Recording, and the table's identifier. */
#define RECORDING_LISTS(X)                                                    \
    X(Fragment, fragments, fragment_count, TABLE_FRAGMENT)                    \
    X(Label, labels, label_count, TABLE_LABEL)                                \
    X(StageRule, stage_rules, stage_rule_count, TABLE_STAGE_RULE)             \
    X(BlindSpot, blind_spots, blind_spot_count, TABLE_BLIND_SPOT)             \
    X(Process, processes, process_count, TABLE_PROCESS)                       \
    X(Exec, execs, exec_count, TABLE_EXEC)                                    \
    X(Sample, samples, sample_count, TABLE_SAMPLE)                            \
    X(CoreSample, core_samples, core_sample_count, TABLE_CORE_SAMPLE)         \
    X(MemorySample, memory_samples, memory_sample_count, TABLE_MEMORY_SAMPLE) \
    X(TmpfsSample, tmpfs_samples, tmpfs_sample_count, TABLE_TMPFS_SAMPLE)     \
    X(Pause, pauses, pause_count, TABLE_PAUSE)                                \
    X(Neighbour, neighbours, neighbour_count, TABLE_NEIGHBOUR)

typedef enum {
#define X(type, rows, count, table) table,
    RECORDING_LISTS(X)
#undef X
        TABLE_RUN,
    TABLE_HOST,
    TABLE_EXIT,
    TABLE_COUNT
} TableId;

typedef struct {
    char *path;
    bool running; /* its build is still being recorded */
    Run run;
    Host host;
    int64_t paused_ns;             /* what was cut out: the clock's time is this and run.wall_ns */
    int64_t cancelled_write_bytes; /* likewise, or UNKNOWN */
#define X(type, rows, count, table) \
    type *rows;                     \
    size_t count;
    RECORDING_LISTS(X)
#undef X
    GStringChunk *storage;  /* owns the text */
    GSList *command_blocks; /* own the commands; the first has command_room indices free */
    size_t command_room;
} Recording;

/* An empty recording, with every figure UNKNOWN. */
Recording *recording_new(void);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Sets a row's figures to UNKNOWN and all else to zero. */
void row_clear(TableId table, void *row);

/* Appends a copy of `row` to one of the lists. The text that it points to is not copied. */
void recording_append(Recording *recording, TableId table, const void *row);
/* Moves over each list that `recording` lacks. Their rows must point to no text. */
void recording_take_lists(Recording *recording, Recording *other);
/* Frees the processes and their samples, after which no analysis may be run on it. */
void recording_drop_processes(Recording *recording);
/* Copies the indices of a command into the recording's storage. */
Command recording_keep_command(Recording *recording, const uint32_t *fragments, uint32_t count);

/* Once all rows are in: checks them, orders them and links processes to their execs. */
bool recording_finish(Recording *recording, GError **error);

static inline int64_t recording_elapsed_ns(const Recording *recording)
{
    return recording->run.wall_ns + recording->paused_ns;
}

static inline bool recording_is_complete(const Recording *recording)
{
    return recording->run.wait_status != UNKNOWN;
}

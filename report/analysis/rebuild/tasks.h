/* A build as the commands that its tools chose to run, each with the files that it went by. */
#pragma once

#include "base/hash.h"
#include "report/analysis/compare/baseline.h"

/* Files are stamped by a clock that lags by up to a tick. */
constexpr int64_t CLOCK_LAG_US = 10'000;

/* A file as one row has it. */
typedef struct {
    const RecordedFile *file; /* null where only a command names it */
    int64_t modified_us;      /* or UNKNOWN */
    int32_t path;             /* from number_path */
    bool is_system;
} Version;

/* Versions that a task read, or wrote. */
typedef struct {
    FileSet versions;
    int32_t next; /* another of the same list, or NONE */
} VersionList;

/* The latest earlier run of a task. See history.c. */
typedef struct {
    int32_t baseline;      /* its number, from 1 for the latest; 0 if no baseline has the task */
    int32_t builds_in_row; /* of the latest baselines, which all ran it as it is now */
    bool failed;
    int64_t start_us, end_us; /* of that build; UNKNOWN if it was in another checkout */
    const CommandDiff *diff;  /* null if the command was the same, like the next */
    const CommandDiff *build_diff;
    const RecordedFile *changed_input;
} LastRun;

/* A recipe, or one command of a script, with all that it started but for a build tool's
 * own tasks. */
typedef struct {
    int32_t invocation;    /* its topmost */
    int32_t lead;          /* the first that builds a file, or else the topmost */
    int32_t reads, writes; /* the first VersionList of each, or NONE */
    int64_t cpu_ns;
    bool builds;
    bool is_work;          /* and not an echo, a probe or a build tool's own bookkeeping */
    bool has_reads;        /* that were seen, or are in a dependency file */
    bool is_scripted;      /* a script started it, and no build tool */
    bool has_known_source; /* some baseline compiled that */
    bool is_expansion;     /* reading a manifest runs it, so that is `forced` */
    bool found_output;
    bool is_preparatory; /* it runs when a later task needs it, as for an intermediate file */
    bool is_renamed;     /* its output has another name than in the baseline, as by a hash */
    int64_t output_us;   /* the time of the output that it found, or UNKNOWN */
    /* Each is null where there is none. */
    const Version *output, *missing, *forced, *tree;
    const Version *replaced; /* a new output of a rule, which may have been there before */
    const Version *check;    /* what a build system's check of itself has just touched */
    const Version *variable; /* whose name is that of one with a new value */
    const Version *lost_log; /* of the build tool that it runs */
    const Version *manifest; /* the newest that it or its build tools have */
    const char *forcing_option;
    LastRun last_run;
} Task;

typedef struct {
    const Invocations *invocations;
    Task *items; /* by start time */
    size_t count;
    int32_t *of_invocation;
    Version *versions; /* the recording's files come first, under their own indices */
    size_t version_count;
    size_t path_count;
    GArray *lists;           /* of VersionList */
    uint32_t *single_bounds; /* for the lists of one version */

    /* The newest of all packages, since one package's manifest can change another. Or null. */
    const Version *package_manifest, *lock_file;

    int32_t baseline_count;
    int64_t full_outputs;    /* of the largest full build among those, or 0 */
    int64_t baseline_end_us; /* of the latest from this checkout, or UNKNOWN */
    Contents *contents;      /* by path */
    GHashTable *diffs;       /* owns them; equal ones have one address */
    GHashTable *added_names; /* of the files that some command has gained */
} Tasks;

void tasks_free(Tasks *tasks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tasks, tasks_free)

/* `first` is a task's `reads` or `writes`. */
void tasks_add_list(Tasks *tasks, int32_t *first, FileSet versions);
void task_add_read(Tasks *tasks, Task *task, size_t version);
void task_add_write(Tasks *tasks, Task *task, size_t version);
/* Whether it was running then, or began at most `lag_us` later. */
bool task_ran_at(const Tasks *tasks, const Task *task, int64_t unix_us, int64_t lag_us);

static inline Task *task_of(const Tasks *tasks, int32_t invocation)
{
    return &tasks->items[tasks->of_invocation[invocation]];
}

static inline const VersionList *list_at(const Tasks *tasks, int32_t index)
{
    return index != NONE ? &g_array_index(tasks->lists, VersionList, index) : nullptr;
}

/* A build can have 100 million of these, so it is no function. `break` does not leave it. */
#define FOR_EACH_VERSION(version, tasks, first)                                                 \
    for (auto list = list_at(tasks, first); list != nullptr; list = list_at(tasks, list->next)) \
        for (uint32_t n = 0; n < list->versions.count; n += 2)                                  \
            for (const Version *version = &(tasks)->versions[list->versions.bounds[n]],         \
                               *last = &(tasks)->versions[list->versions.bounds[n + 1]];        \
                 version <= last; version++)

/* Of its path. */
static inline uint64_t file_hash(uint64_t hash, const RecordedFile *file)
{
    return hash_text(hash_text(hash, file->directory), file->name);
}

/* As against one that was read or written, or that only a command names. */
static inline bool is_rule_file(const Tasks *tasks, const Version *version)
{
    size_t index = (size_t)(version - tasks->versions);
    return index >= tasks->invocations->recording->file_count && version->file != nullptr;
}

static inline const Invocation *task_lead(const Tasks *tasks, const Task *task)
{
    return &tasks->invocations->items[task->lead];
}

/* The package whose build script it runs, or null. */
static inline const char *task_script_package(const Tasks *tasks, const Task *task)
{
    const Invocation *lead = task_lead(tasks, task);
    return !task->builds && lead->role == ROLE_PROGRAM ? lead->hints->package : nullptr;
}

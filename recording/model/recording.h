/* A recording in memory: the raw facts of one build, from which every analysis is computed.
 *
 * A loaded recording is consistent. Indices are in range, times lie within [0, run.wall_ns], a
 * parent precedes its children, samples are in time order, no sum of a metric overflows,
 * and all text is valid UTF-8 (though it may hold control characters).
 *
 * Its daemons' samples are added to its own. Its pauses are cut out of every time, and its
 * cancelled writes out of every write_bytes. */
#pragma once

#include <sys/wait.h>

#include "base/arena.h"
#include "recording/model/schema.h"

/* The rows of one table. */
typedef struct {
    void *rows;
    size_t count;
} RowList;

typedef struct Recording Recording;

/* One of the recordings that a build was joined from. See recording/read/join.h. */
typedef struct {
    const char *name;
    Recording *recording; /* as it was alone */
    int64_t start_ns;
    int64_t first_process;
} Step;

struct Recording {
    char *path;
    bool running;          /* its build is still being recorded */
    bool has_sampled_jobs; /* a daemon ran them, and its processes were sampled */
    Run run;
    Host host;
    int64_t paused_ns;             /* what was cut out: the clock's time is this and run.wall_ns */
    int64_t cancelled_write_bytes; /* likewise, or UNKNOWN */
    union {
        struct {
#define X(type, rows, count, table) \
    type *rows;                     \
    size_t count;
            RECORDING_LISTS(X)
#undef X
        };
        RowList lists[LIST_COUNT]; /* the same, by TableId */
    };
    Arena arena;           /* owns commands, sets of files, and the text that was loaded */
    GStringChunk *storage; /* owns any other text */
    Step *steps;           /* none, unless it was joined; it owns their recordings */
    size_t step_count;
};

/* An empty recording, with every figure UNKNOWN. */
Recording *recording_new(void);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Appends a copy of `row` to one of the lists. The text that it points to is not copied. */
void recording_append(Recording *recording, TableId table, const void *row);
/* The same, for a list that is to become a recording's. */
void row_list_append(RowList *list, TableId table, const void *row);
/* Frees the processes and their samples, after which no analysis may be run on it. */
void recording_drop_processes(Recording *recording);
/* Copies the indices of a command or a set of files into the recording's arena. */
const uint32_t *recording_keep_indices(Recording *recording, const uint32_t *indices,
                                       uint32_t count);

static inline Command recording_keep_command(Recording *recording, const uint32_t *fragments,
                                             uint32_t count)
{
    return (Command){recording_keep_indices(recording, fragments, count), count};
}

/* With these two, a recording that was not joined is its own one step, without a name. */
static inline size_t recording_step_count(const Recording *recording)
{
    return MAX(recording->step_count, 1);
}

static inline Step recording_step(const Recording *recording, size_t index)
{
    return recording->step_count > 0 ? recording->steps[index]
                                     : (Step){.recording = (Recording *)recording};
}

static inline bool step_has_process(const Step *step, int64_t process)
{
    return process >= step->first_process &&
           process < step->first_process + (int64_t)step->recording->process_count;
}

static inline int64_t recording_elapsed_ns(const Recording *recording)
{
    return recording->run.wall_ns + recording->paused_ns;
}

/* To a peer that is no part of the build. */
static inline bool wait_leads_outside(const Wait *wait)
{
    return wait->kind == WAIT_SOCKET && wait->object != nullptr &&
           !g_str_equal(wait->object, PEER_ANY_CLIENT);
}

static inline bool recording_is_sampled(const Recording *recording)
{
    return g_strcmp0(recording->run.method, "sample") == 0 || recording->has_sampled_jobs ||
           recording->run.shed >= SHED_JOBS;
}

static inline bool recording_is_governed(const Recording *recording)
{
    return recording->run.is_governed > 0 || recording->hold_count > 0;
}

/* Whether its command exited with an error. One that a signal ended was only interrupted. */
static inline bool recording_has_failed(const Recording *recording)
{
    return recording->run.wait_status > 0 && WIFEXITED((int)recording->run.wait_status);
}

/* Older recordings have only the second. */
static inline int64_t recording_start_unix_us(const Recording *recording)
{
    const Run *run = &recording->run;
    return run->started_unix_us != UNKNOWN
               ? run->started_unix_us
               : CLAMP(run->started_unix_s, 0, MAX_FIGURE / G_USEC_PER_SEC) * G_USEC_PER_SEC;
}

/* Logs and stamps often outlast a cleaning. */
constexpr int64_t OUTPUTS_PER_FOUND = 5;

/* Whether it built nearly all of its outputs from nothing. */
static inline bool recording_is_full_build(const Recording *recording)
{
    const Run *run = &recording->run;
    return run->wait_status == 0 && run->outputs > 0 &&
           run->found_outputs <= run->outputs / OUTPUTS_PER_FOUND;
}

/* Whether it made outputs again that were already there. */
static inline bool recording_is_incremental(const Recording *recording)
{
    const Run *run = &recording->run;
    return run->found_outputs > run->outputs / OUTPUTS_PER_FOUND && run->outputs > 0;
}

static inline bool recording_is_complete(const Recording *recording)
{
    return recording->run.wait_status != UNKNOWN;
}

/* The last sample, which holds the counters' totals. All UNKNOWN where there is none. */
Sample final_sample(const Recording *recording);

/* A new array; null where there are none. */
Hold *recording_holds_by_start(const Recording *recording);

/* The growth of a counter, or UNKNOWN. One that was unknown before counts from zero. */
static inline int64_t counter_growth(int64_t before, int64_t after)
{
    return after == UNKNOWN ? UNKNOWN : MAX(after - MAX(before, 0), 0);
}

/* The build's CPU time so far, from its cgroup or else its processes. */
static inline int64_t sample_cpu_ns(const Sample *sample)
{
    return sample->cpu_ns != UNKNOWN ? sample->cpu_ns : sample->process_cpu_ns;
}

static inline bool is_counted_for_build(const char *scope)
{
    return g_strcmp0(scope, COUNTED_FOR_BUILD) == 0;
}

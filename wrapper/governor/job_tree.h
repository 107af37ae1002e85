/* Groups the build's processes into jobs as they start, and tells which jobs may be stopped.
 *
 * A driver is the command, a build tool, or a program that runs several others at once. Each
 * program that a driver starts begins a job, which holds all that it starts in turn. */
#pragma once

#include "recording/write/row_writer.h"
#include "scheduling/plan.h"
#include "toolchains/job_traits.h"

typedef struct {
    GovernedJob status;
    JobKeys keys;
    GQueue members;       /* of Member, the oldest first; empty once it is over */
    uint64_t output_pipe; /* the inode of one that it was given, or 0 */
    bool has_ended;       /* by itself, and not by turning out to be a driver or a daemon */

    /* The governor's. */
    double rank;
    int64_t observed_ns;
    int64_t runnable_ns;       /* since then, of the processes that have ended */
    int64_t total_runnable_ns; /* until then */
} LiveJob;

/* Which of the jobs that start beneath a process may be held. */
typedef enum { HOLD_ANY, HOLD_TOOLCHAINS, HOLD_NONE } HoldScope;

typedef struct Member {
    pid_t pid;
    struct Member *parent;
    GQueue children;
    GList as_child;
    LiveJob *job; /* or null */
    HoldScope scope;
    bool is_in_toolchain;
    bool is_untraced;

    /* A plain fork has its parent's program. */
    bool has_execed;
    bool is_driver;
    JobTraits traits;
    JobKeys keys; /* unset within a toolchain */

    /* The governor's. */
    int64_t stopped_ns; /* since when, on the recording's clock; or UNKNOWN */
    bool is_pause;
    bool was_runnable;
    int64_t cpu_ns, runnable_ns, bytes;
    int64_t asleep_ns; /* since it last ran */
    unsigned channels; /* that it sleeps in, once that has lasted */
} Member;

typedef struct {
    const Plan *plan;
    char *top;
    GHashTable *members; /* by pid */
    GPtrArray *new_jobs; /* for the governor to take over */
    bool has_changed;    /* any job has, since the governor cleared this */
    /* Just before a process leaves its job. */
    void (*on_leaving)(void *data, Member *member);
    void *data;
} JobTree;

/* The caller sets the first field and the last two. */
void job_tree_init(JobTree *tree, pid_t command);
/* Takes every process out of its job. */
void job_tree_clear(JobTree *tree);

Member *job_tree_find(const JobTree *tree, pid_t pid);
Member *job_tree_fork(JobTree *tree, pid_t parent, pid_t pid);
/* Returns whether the process has begun a job. */
bool job_tree_exec(JobTree *tree, Member *member, const RawExec *exec);
/* Frees it. What it leaves behind are daemons, which belong to no job. */
void job_tree_remove(JobTree *tree, Member *member);
/* The job runs to its end. */
void job_tree_exempt(JobTree *tree, LiveJob *job);

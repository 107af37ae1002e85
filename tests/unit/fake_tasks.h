/* A small model of Linux tasks under ptrace(2), which run a seeded random build. It fails the test
 * where the tracer harms them. */
#pragma once

#include <stdatomic.h>

#include "collectors/holder.h"
#include "collectors/ptrace/kernel.h"

/* Beyond any real pid, so that accounting finds nothing in /proc. */
enum { FIRST_FAKE_PID = 5000000, MAX_FAKE_TASKS = 256 };

typedef enum {
    ACT_NONE,
    ACT_CALL,
    ACT_FORK,
    ACT_VFORK,
    ACT_CLONE,
    ACT_EXEC,
    ACT_SIGNAL,
    ACT_STOP,
    ACT_KILL,
    ACT_TRACE_ME,
    ACT_ATTACH,
    ACT_MANY_CALLS,
    ACT_THREAD_EXIT,
    ACT_EXIT,
    ACT_COUNT
} Action;

typedef struct FakeProcess {
    pid_t pid;
    struct FakeProcess *parent;
    ProgramKind kind;
    int status;
    bool born_traced, announced, may_trace, job_stopped, killed, dead, touched_by_detach;
    bool holds_parent; /* in vfork */
    int reexec_stops;

    /* What the tracer has been shown, and has done. */
    int stops_reported, execs_reported, times_sampled;
    bool death_reported, pid_reused;
    bool files_watched; /* the tracer has begun to, and has yet to end */

    /* What the holder has been told, and has ordered. */
    bool is_governed, is_held;
    bool must_be_still; /* the tracer has had time to carry that out */
} FakeProcess;

typedef struct {
    pid_t tid;
    FakeProcess *process;
    enum { TASK_RUNNING, TASK_STOPPED, TASK_LISTENING, TASK_ZOMBIE, TASK_GONE } state;
    bool traced, stops_at_calls, interrupted, in_call, killed, exiting, replacing_leader, spared;
    int pending_signals, calls_to_make;
    Action action; /* that it has entered, or is about to */
    const FakeProcess *target;
    const FakeProcess *vfork_child;

    int status; /* of its stop */
    bool reported;
    int64_t reported_ns;
    pid_t new_task;
    int times_passed_over; /* in this stop, for another task's call */
    bool was_seen_to_exit;
    bool awaits_look_at_files; /* before it is resumed */
    int actions_while_held;
    bool may_be_cut_short; /* by a hold's interrupt */
} FakeTask;

typedef struct {
    GRand *random;
    FakeTask tasks[MAX_FAKE_TASKS];
    FakeProcess processes[MAX_FAKE_TASKS];
    int task_count, process_count;
    bool wants_all_files;
    bool sheds; /* the tracer is told to shed more or less, at random */
    int actions_left;
    int64_t now_ns;
    atomic_bool ended;
    int signals_sent, signals_delivered, signals_died_with_task;
    int actions_done[ACT_COUNT];
    int dependency_files_collected;
    int times_parked;
    char arguments[32];
} FakeKernel;

/* Its first process is the command, which has been seized. The tracer sees the newest fake. */
FakeKernel *fake_kernel_new(uint32_t seed);
void fake_kernel_free(FakeKernel *fake);

/* Holds and frees the newest fake's processes at random. */
extern const Holder FAKE_HOLDER;

/* Between the files of the fake. */
FakeKernel *fake_current(void);
void fake_start_command(FakeKernel *fake);
FakeTask *fake_find(FakeKernel *fake, pid_t tid);
/* Lets one task take one step. False if none can. */
bool fake_advance(FakeKernel *fake);
bool fake_has_other_threads(const FakeKernel *fake, const FakeTask *task);
void fake_reap(FakeKernel *fake, FakeTask *task);

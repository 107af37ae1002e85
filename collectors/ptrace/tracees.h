/* The tasks that are being traced, and how they are let go. A task can be detached only in a stop,
 * so it is first released, which makes it stop soon. */
#pragma once

#include "collectors/process_table.h"
#include "collectors/ptrace/accounting.h"
#include "collectors/ptrace/kernel.h"
#include "collectors/ptrace/reexec.h"

typedef enum {
    TRACEE_TRACED,
    TRACEE_REEXECUTING, /* on its way to an exec that it makes untraced */
    TRACEE_RELEASING,   /* each thread is detached at its next stop */
} TraceeState;

/* What a child inherits from its parent. */
typedef struct {
    ProgramKind kind;
    char name[64];
    int64_t outer_tracer; /* the id of its outermost ancestor that is a tracer itself, or NONE */
} TracedProgram;

typedef struct {
    LiveProcess process;
    pid_t parent_pid;
    TraceeState state;
    TracedProgram program;
    int call_stops_left; /* its system calls are watched while there are any */
    bool handed_over;    /* its end is for others to record */
    bool dies_untraced;  /* for the sake of a parent that trusts its pidfd */
    bool is_held;        /* by the governor */
    Account account;
    Reexec reexec;

    /* A detached leader stays in the index, because a thread that execs takes over its id. */
    bool leader_detached;
    int other_threads;
} Tracee;

typedef struct {
    TraceKernel *kernel;
    GHashTable *by_tid; /* Tracee, by the id of each of its threads */
    bool command_ended;
    GHashTable *left_asleep; /* tasks that were then in a transfer, which the kernel will detach */
} Tracees;

Tracees tracees_new(void);
void tracees_clear(Tracees *tracees);

Tracee *tracees_find(const Tracees *tracees, pid_t tid);
/* A new array of the ids of all the threads that are traced. */
GArray *tracees_list_threads(const Tracees *tracees);

Tracee *tracees_add_process(Tracees *tracees, const Tracee *model);
void tracees_add_thread(Tracees *tracees, Tracee *tracee, pid_t tid);
/* These two free the process when none of its threads is left. */
void tracees_remove_thread(Tracees *tracees, Tracee *tracee, pid_t tid);
void tracees_remove_process(Tracees *tracees, Tracee *tracee);
/* After an exec: whichever thread made it is now the only one, and has the process's id. */
void tracees_keep_only_leader(Tracees *tracees, Tracee *tracee);

void tracees_release(Tracees *tracees, Tracee *tracee);
/* Releases a tracer of the build's and its descendants. With NONE, every process. */
void tracees_release_beneath(Tracees *tracees, int64_t outer_tracer);

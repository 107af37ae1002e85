/* The processes that are being traced, found by the id of any of their threads. */
#pragma once

#include "collectors/ptrace/accounting.h"
#include "collectors/ptrace/program_kind.h"
#include "collectors/ptrace/registers.h"

typedef enum {
    TRACEE_FOLLOWED,
    TRACEE_REEXECUTING, /* on its way to an exec that it makes untraced */
    TRACEE_RELEASING,   /* each thread is detached at its next stop */
} TraceeState;

/* What a child inherits from its parent. */
typedef struct {
    ProgramKind kind;
    char name[64];
    int64_t outer_tracer; /* the id of its outermost ancestor that is a tracer itself, or NONE */
} Program;

typedef struct {
    int64_t id;
    pid_t pid;
    pid_t parent_pid;
    TraceeState state;
    Program program;
    int call_stops_left; /* its system calls are watched while there are any */
    bool handed_over;    /* its end is for others to record */
    Account account;
    Reexec reexec;

    /* The table's own. */
    bool leader_detached;
    int other_threads;
} Tracee;

typedef struct {
    GHashTable *processes; /* Tracee by pid */
    GHashTable *threads;   /* the same by the ids of their other threads */
} Tracees;

Tracees tracees_new(void);
void tracees_clear(Tracees *tracees);

Tracee *tracees_find(const Tracees *tracees, pid_t tid);
Tracee *tracees_add_process(Tracees *tracees, const Tracee *model);
void tracees_add_thread(Tracees *tracees, Tracee *tracee, pid_t tid);

/* These two free the process when none of its threads is left. */
void tracees_remove_thread(Tracees *tracees, Tracee *tracee, pid_t tid);
void tracees_remove_process(Tracees *tracees, Tracee *tracee);
/* After an exec: whichever thread made it is now the only one, and has the process's id. */
void tracees_keep_only_leader(Tracees *tracees, Tracee *tracee);

/* A new array of the ids of all the threads that are traced. */
GArray *tracees_list_threads(const Tracees *tracees);

/* Decides which processes make up one invocation. */
#pragma once

#include "base/clock.h"
#include "report/analysis/invocations/tools.h"

/* A linker's child may take a moment to follow it. One that stays longer has left it for good. */
constexpr int64_t LINGERING_NS = NS_PER_S;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int32_t process;
    int32_t exec;          /* that says what it does, or NONE */
    int32_t launched_exec; /* the last compiler that its launcher ran, or NONE */
    int32_t parent;        /* a lower index, or NONE */
    bool is_leftover;      /* a plain fork that lived on without its program, as daemons do */
    const Tool *tool;
    int64_t replaced_ns; /* see Invocation */
} Group;

/* A new array of Group, by start time. Fills in the group of each process and exec. */
GArray *fold_processes(const Recording *recording, int32_t *group_of_process,
                       int32_t *group_of_exec);

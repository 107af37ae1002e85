/* Decides which processes make up one invocation. */
#pragma once

#include "base/clock.h"
#include "recording/model/words.h"
#include "report/analysis/invocations/invocation.h"

/* A linker's child may take a moment to follow it. One that stays longer has left it for good. */
constexpr int64_t LINGERING_NS = NS_PER_S;

/* An invocation whose command has yet to be parsed. Fields that Invocation has mean the same. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t replaced_ns;
    int32_t process;
    int32_t parent;
    int32_t exec;          /* that says what it does, or NONE */
    int32_t naming_exec;   /* the same, or else the compiler's wrapper that handed over to it */
    int32_t launched_exec; /* the last compiler that its launcher ran, or NONE */
    bool is_daemon;        /* a plain fork that lived on without its program */
    const Tool *tool;
} Draft;

/* A new array of Draft, by start time. Fills in of_process and of_exec. */
GArray *fold_processes(Invocations *invocations);

/* Leaves in `words` as few of the command's first words as it took. */
Program program_of_command(Words *words, const Recording *recording, Command command);

/* What buildstat knows about programs by their names. */
#pragma once

#include "recording/model/words.h"
#include "report/analysis/invocations/readers.h"

typedef enum {
    ROLE_PROGRAM,     /* anything else */
    ROLE_TOOLCHAIN,   /* a compiler, linker or archiver: all that it starts are its helpers */
    ROLE_BACKEND,     /* the same, but mostly a helper itself */
    ROLE_LAUNCHER,    /* a compiler's command follows, which it may answer from a cache */
    ROLE_WRAPPER,     /* runs one other program, of any kind */
    ROLE_LIBTOOL,     /* runs the toolchain any number of times, among many small helpers */
    ROLE_BUILDER,     /* runs a project's jobs */
    ROLE_SHELL,       /* runs a script, or the text after -c */
    ROLE_INTERPRETER, /* runs a script */
    ROLE_UTILITY,     /* does chores for whatever else its recipe does */
} Role;

typedef struct {
    const char *names; /* blank-separated */
    Role role;
    Phase phase;
    Reader *read; /* Null where the arguments say nothing of use */
} Tool;

/* The program that a command line is really about. */
typedef struct {
    const Tool *tool; /* never null */
    size_t word;      /* where its name stands, after any launchers or interpreter */
    size_t script;    /* where the script that it runs stands, or 0 */
    bool launched;    /* through a ROLE_LAUNCHER */
} Program;

/* Leaves in `words` as few of the command's first words as it took. */
Program program_identify(Words *words, const Recording *recording, Command command);

static inline bool tool_is_toolchain(const Tool *tool)
{
    return tool->role == ROLE_TOOLCHAIN || tool->role == ROLE_BACKEND;
}

extern const Tool UNKNOWN_PROGRAM;
/* For a program that no name gives away, but that was run as only a compiler is. */
extern const Tool UNKNOWN_COMPILER;

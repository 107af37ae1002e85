/* What is known of a program by its name. */
#pragma once

#include "toolchains/parsed_command.h"
#include "toolchains/response_syntax.h"

typedef enum : uint8_t {
    ROLE_PROGRAM,     /* anything else */
    ROLE_TOOLCHAIN,   /* a compiler, linker or archiver: all that it starts are its helpers */
    ROLE_BACKEND,     /* the same, but mostly a helper itself */
    ROLE_LAUNCHER,    /* a compiler's command follows, which it may answer from a cache */
    ROLE_WRAPPER,     /* runs one other program, of any kind */
    ROLE_LIBTOOL,     /* runs the toolchain any number of times, among many small helpers */
    ROLE_BUILD_TOOL,  /* runs a project's jobs */
    ROLE_SHELL,       /* runs a script, or the text after -c */
    ROLE_INTERPRETER, /* runs a script */
    ROLE_UTILITY,     /* like rm or sed, supports whatever else its recipe does */
} Role;

typedef struct {
    const char *names; /* blank-separated */
    Role role;
    Phase phase;
    CommandParser *parse;                  /* null where the arguments say nothing of use */
    const ResponseSyntax *response_syntax; /* null outside toolchains, where an @file is data */
} Tool;

extern const Tool UNKNOWN_PROGRAM;
/* For a program that no name gives away, but that was run as only a compiler is. */
extern const Tool UNKNOWN_COMPILER;

/* The program that a command line is really about. */
typedef struct {
    const Tool *tool; /* never null */
    uint32_t word;    /* where its name stands, after any launchers or interpreter */
    uint32_t script;  /* where the script that it runs stands, or 0 */
    bool launched;    /* through a ROLE_LAUNCHER */
} Program;

Program program_identify(char *const *argv);
/* Overwrites all of `command` but its buffers. */
void program_parse(Program program, char *const *argv, ParsedCommand *command);

static inline bool is_toolchain(Role role)
{
    return role == ROLE_TOOLCHAIN || role == ROLE_BACKEND;
}

static inline bool runs_scripts(Role role)
{
    return role == ROLE_SHELL || role == ROLE_INTERPRETER;
}

/* Whether the command is "... -c ... SOURCE ... -o OBJECT", in any order. One that is told which
 * compiler that is for, like Automake's `compile cc`, is none itself. */
bool is_run_as_compiler(char *const *argv);

/* In all of these, `program` is a name or a path. */

/* Go's tools are known here too, since they may have been moved, or a caller has only the name. */
const Tool *tool_in_any_folder(const char *program);
/* Whether it is a compiler, assembler, linker or archiver, or a cache in front of one. */
bool is_toolchain_program(const char *program);
bool is_shell(const char *program);
/* Whether it runs a script that can call any C function. */
bool is_interpreter(const char *program);
/* Whether it is a shell, a build tool or a part of a toolchain: those start most of a build's
 * processes, and never call ptrace. */
bool never_traces(const char *program);
/* Whether it can stand at the end of a pipe, and pass a build's output on. */
bool is_output_filter(const char *program);
/* By name only. It hands its work to a server, which may have been running before the build. */
bool is_daemon_client(const char *name);
/* By name only. It waits for nothing but the clock. */
bool is_timer_program(const char *name);
bool is_unmounter(const char *program);
/* `next` is its first argument, which is the compiler if `program` is a cache. */
const ResponseSyntax *response_syntax_of(const char *program, const char *next);

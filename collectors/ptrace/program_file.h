/* What a program's file shows of how it would fare under a tracer. */
#pragma once

/* Where several fit, the last counts. */
typedef enum {
    PROGRAM_PLAIN, /* known never to call ptrace */

    /* A task can have only one tracer, so the system calls of these are watched for a while. */
    PROGRAM_UNKNOWN,      /* only between a fork and its exec, where a child asks to be traced */
    PROGRAM_NAMES_PTRACE, /* in its arguments or its script */
    PROGRAM_TRACER,       /* it has the code to call ptrace */

    /* These are let go at once. */
    PROGRAM_SANITIZED,      /* LeakSanitizer traces its own process */
    PROGRAM_SEEKS_DEBUGGER, /* a test framework that finds one traps at a failed check */
    PROGRAM_INTERRUPTIBLE,  /* an ignored signal would fail its call, which we cannot restart */
    PROGRAM_PRIVILEGED,     /* the kernel denies a traced exec its privilege */
    PROGRAM_KIND_COUNT
} ProgramKind;

typedef struct {
    ProgramKind kind;
    bool is_elf;
    bool is_loader; /* the dynamic loader, which runs what its arguments name */
    bool is_interpreter;
} ProgramFile;

/* It never finds PROGRAM_PRIVILEGED, which depends on who runs the file. */
ProgramFile program_file_read(const char *path, bool calls_can_be_restarted);

/* Tells which programs would not work as usual under a tracer. */
#pragma once

#include "recording/write/recorder.h"

/* Where several fit, the last counts. */
typedef enum {
    PROGRAM_PLAIN, /* known never to call ptrace */

    /* A task can have only one tracer, so the system calls of these are watched for a while. */
    PROGRAM_UNKNOWN,      /* only between a fork and its exec, where a child asks to be traced */
    PROGRAM_TRUSTS_PIDFD, /* likewise; and it fails if a traced child's pidfd is readable early */
    PROGRAM_NAMES_PTRACE, /* in its arguments or its script */
    PROGRAM_TRACER,       /* it has the code to call ptrace */

    /* These are let go at once. */
    PROGRAM_SANITIZED,      /* LeakSanitizer traces its own process */
    PROGRAM_SEEKS_DEBUGGER, /* a test framework that finds one traps at a failed check */
    PROGRAM_INTERRUPTIBLE,  /* an ignored signal would fail its call, which we cannot restart */
    PROGRAM_SERVES_FILES,   /* the tracer may wait for one of its files while it is stopped */
    PROGRAM_PRIVILEGED,     /* the kernel denies a traced exec its privilege */
    PROGRAM_KIND_COUNT
} ProgramKind;

/* So that each file is read only once. */
typedef struct {
    GHashTable *files; /* what each shows, by a string that identifies it; owns both */
    bool calls_can_be_restarted;
} ProgramCache;

/* For a process that has just made `exec`, whose text ends with a NUL. */
ProgramKind program_kind(ProgramCache *cache, pid_t pid, const RawExec *exec);

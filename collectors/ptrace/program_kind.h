/* Tells which programs would not work as usual under a tracer. */
#pragma once

#include "recording/write/recorder.h"

/* Where several fit, the last counts. */
typedef enum {
    PROGRAM_PLAIN, /* known never to call ptrace */

    /* A task can have only one tracer, so the system calls of these are watched for a while. */
    PROGRAM_UNKNOWN, /* only between a fork and its exec, where a child asks to be traced */
    PROGRAM_SUSPECT, /* its arguments or its script speak of ptrace */
    PROGRAM_TRACER,  /* it has the code to call ptrace */

    /* These are let go at once. */
    PROGRAM_SANITIZED,     /* LeakSanitizer traces its own process */
    PROGRAM_WARY,          /* test frameworks that see a tracer trap into it at a failed check */
    PROGRAM_INTERRUPTIBLE, /* an ignored signal would fail its call, which we cannot restart */
    PROGRAM_PRIVILEGED,    /* the kernel denies a traced exec its privilege */
    PROGRAM_KIND_COUNT
} ProgramKind;

typedef struct ProgramCache ProgramCache;

ProgramCache *program_cache_new(bool calls_can_be_restarted);
void program_cache_free(ProgramCache *cache);

/* For a process that has just made `exec`. Each file is read only once. */
ProgramKind program_kind(ProgramCache *cache, pid_t pid, const RawExec *exec);

/* The last part of its first argument. */
void program_name(const RawExec *exec, char *name, size_t size);

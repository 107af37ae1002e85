/* Why an invocation failed, as far as its processes show. The build's output is never read. */
#pragma once

#include "report/analysis/profile.h"

/* What is known beyond the invocation's status. */
typedef enum {
    FAILURE_PLAIN,
    FAILURE_NOT_FOUND,      /* a shell found no program for a command */
    FAILURE_NOT_STARTED,    /* a fork failed before it became a program */
    FAILURE_CRASH,          /* a signal ended one of its helpers */
    FAILURE_INTERNAL_ERROR, /* a helper says that it met a bug of its own */
    FAILURE_OWN,            /* it is a build tool, and no job was seen to stop it */
} FailureKind;

typedef struct {
    const Invocation *invocation;
    FailureKind kind;
    const char *program;   /* the missing one or the helper; interned, or null */
    int64_t helper_status; /* of a crash */
    const char *setting;   /* Run.missing_program, where that may be the cause; or null */
    const RecordedFile *prerequisite; /* one that is missing and has no rule, or null */
    const Invocation *ignored;        /* of FAILURE_OWN: a failure that it went on after, or null */
} Failure;

/* Fills in all but `invocation` and `ignored`, in an array of Failure. */
void failures_explain(const Profile *profile, GArray *failures);

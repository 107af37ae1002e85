/* What brought a failed build down. */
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
    const char *program;       /* the missing one or the helper; interned, or null */
    int64_t helper_status;     /* of a crash */
    const char *setting;       /* Run.missing_program, where that may be the cause; or null */
    const Invocation *ignored; /* of FAILURE_OWN: a failure that it went on after, or null */
} Failure;

/* A new array of Failure, by start time. It is empty where the build succeeded or was interrupted,
 * or where its command's status says all that is known. */
GArray *failures_find(const Profile *profile);

/* Fills in all but `invocation` and `ignored`. */
void failures_explain(const Profile *profile, GArray *failures);

/* Turns processes into invocations. */
#pragma once

#include "report/analysis/invocations/tools.h"

/* What an invocation's command says about its stage. See Reading; paths are absolute. */
typedef struct {
    const char *directory; /* after any -C */
    const char *subject;
    const char *component;
    const char *goal;
    const char *program; /* the file that it runs, if that has a path and no known name */
    Role role;
    Phase phase;
    bool encloses;
    bool is_project;
    bool has_script; /* its first input */
} Intent;

/* Fills in all of each invocation but its stage and weight. Returns a new array, with the intent
 * of each. */
Intent *invocations_build(Profile *profile);

/* Marks the drivers and the bystanders, once the usage is summed. */
void invocations_find_drivers(Profile *profile, const Intent *intents);

/* Shares the wall time among the invocations. */
void invocations_weigh(Profile *profile);

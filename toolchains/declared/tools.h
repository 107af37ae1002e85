/* The build tools that declare something outside their command lines. */
#pragma once

#include "toolchains/declared/driver.h"

typedef struct {
    const char *names; /* as in word_lists.h */
    /* Called as it starts its first job, so a tool that has nothing to do costs nothing. */
    void (*find_limits)(const Driver *driver, const Launch *first_job);
    const JobReader *jobs; /* may be null */
} DeclaringTool;

/* `next` is the program's first argument, or "". Null for any other tool. */
const DeclaringTool *declaring_tool(const char *program, const char *next);

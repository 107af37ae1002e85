/* The links, and the compiles that may link or make a whole library, with what each ran. */
#pragma once

#include "report/analysis/profile.h"
#include "toolchains/toolchain_run.h"

typedef struct {
    const Invocation *invocation;
    ToolchainRun run;
} InvocationRun;

/* A new array of InvocationRun. */
GArray *toolchain_runs_find(const Profile *profile);

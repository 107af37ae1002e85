/* Finds Cargo's `build.jobs`, in its order of precedence. */
#pragma once

#include "toolchains/declared/driver.h"

typedef struct {
    const char *setting; /* null where nothing sets it */
    int32_t count;       /* 0 for the default; a negative one is added to the cores */
} CargoJobs;

CargoJobs cargo_config_jobs(const Driver *driver);

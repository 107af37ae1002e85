/* Ninja's log of what each compile read. It keeps that there, and deletes the dependency file at
 * once, so the log is all that is left of a generator, or of a sampled compile. */
#pragma once

#include "toolchains/declared/driver.h"

/* Each has the Launch of a job by its first output. Paths are as Ninja spells them. */
typedef struct {
    GHashTable *compiles;
    GHashTable *generators; /* of whose files only the newest are looked at */
} LoggedJobs;

void ninja_deps_log_record(const Driver *driver, const char *name, LoggedJobs jobs);

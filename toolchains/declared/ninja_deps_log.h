/* Ninja's log of what each compile read. It keeps that there, and deletes the dependency file at
 * once, so the log is all that is left of a compile that was only sampled. */
#pragma once

#include "toolchains/declared/driver.h"

/* `compiles` has the Launch of each, by its first output. Paths are as Ninja spells them. */
void ninja_deps_log_record(const Driver *driver, const char *name, GHashTable *compiles);

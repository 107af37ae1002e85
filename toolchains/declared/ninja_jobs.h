/* Matches each job that Ninja starts to its edge, by its command, and records the edge's outputs,
 * prerequisites and pool. */
#pragma once

#include "toolchains/declared/driver.h"

extern const JobReader NINJA_JOBS;

/* A target that stands for more of the build's files than this is recorded once, as a group. */
enum { MAX_FILES_PER_TARGET = 64 };

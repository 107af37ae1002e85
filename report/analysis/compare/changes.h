/* Tells from commands and digests, and never from times, which invocations changed. */
#pragma once

#include "report/analysis/compare/pairs.h"
#include "report/analysis/compare/work.h"

/* Sets the change of each pair of their invocations. Returns a new array with, for each of B's
 * files, A's version of it if its contents changed, and otherwise null. */
const FileVersion **changes_find(const Work *a, const Work *b, GArray *pairs);

/* The words for one cause of a rebuild. Each text is new. */
#pragma once

#include "report/analysis/rebuild/causes.h"

/* "file", "command", "environment", "missing", "always" or "unknown". */
const char *cause_kind(const RootCause *cause);
/* Relative to the build's directory, if it lies there. Null for null. */
char *cause_path(const Causes *causes, const RecordedFile *file);
/* "a.h changed" */
char *cause_headline(const Causes *causes, const RootCause *cause);
/* "-O2 became -O3" */
char *describe_diff(const CommandDiff *diff);
/* "11 compiles and 5 links, 19s" */
char *cause_work(const RootCause *cause);
/* A sentence or two more, or null. */
char *cause_detail(const Causes *causes, const RootCause *cause);

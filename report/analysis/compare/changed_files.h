/* Names the files or the options behind a change in work. */
#pragma once

#include "report/analysis/compare/work_diff.h"

/* A file whose contents changed. Each invocation counts for one such file at most. */
typedef struct {
    const char *path; /* within its checkout, if it is in that; interned */
    size_t invocations;
    double before_s;    /* their CPU time in A */
    double growth_s;    /* and what they added to that, on A's cores */
    size_t other_files; /* that also changed, and that only these invocations read */
} ChangedFile;

/* A new array of the few ChangedFile whose readers grew or shrank by more than chance would have
 * them. The one that explains most comes first. */
GArray *changed_files_find(const WorkDiff *diff);

/* The same figures, without a path, for the invocations whose options changed. There are none where
 * those moved by no more than chance. */
ChangedFile changed_options_find(const WorkDiff *diff);

/* Which files a build's compiles read, and what those held. It keeps nothing of the recording. */
#pragma once

#include "report/analysis/compare/file_versions.h"
#include "report/analysis/invocations/invocation.h"

/* A work item read the files from `first` to `last`. */
typedef struct {
    uint32_t item;
    uint32_t first;
    uint32_t last;
} ReadRun;

typedef struct {
    FileVersions files;
    bool are_observed; /* by the kernel; otherwise system headers may be left out */
    GArray *runs;      /* of ReadRun, by item. Those of one item do not overlap */
} Reads;

/* Takes over `files`. It does not need the recording's processes. */
Reads reads_of(const Invocations *invocations, const uint32_t *item_of_invocation,
               FileVersions files);
void reads_clear(Reads *reads);

/* Adds to each item's total how many of its files are marked. */
void reads_count_marked(const Reads *reads, const bool *is_marked, uint32_t *totals);
/* A new array with, for each file, the sum of `values` over the items that read it. */
double *reads_sum_by_file(const Reads *reads, const double *values);

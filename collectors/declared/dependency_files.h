/* Keeps track of the processes that will write a dependency file, and opens each file as its
 * process ends, before the build deletes it. Any other process costs no system call. One thread
 * uses it. */
#pragma once

#include "collectors/collector.h"

typedef struct DependencyFiles DependencyFiles;

typedef enum {
    SEEN_STOPPED, /* at its exec and at its exit */
    SEEN_POLLED,  /* some time after each, and without its exit status */
} Sighting;

/* Under `--files none` it expects nothing. */
DependencyFiles *dependency_files_new(const CollectorContext *context, Sighting sighting);
/* Records those that have been collected first. */
void dependency_files_free(DependencyFiles *files);

/* At each exec, whose text ends with a NUL. */
void dependency_files_expect(DependencyFiles *files, const LiveProcess *process,
                             const RawExec *exec);
/* In its place, where there is no time: a compiler's files are counted as lost. */
void dependency_files_forgo(DependencyFiles *files, const LiveProcess *process,
                            const RawExec *exec);
bool dependency_files_is_expected(const DependencyFiles *files, const LiveProcess *process);
/* As a process ends, unless it is known to have failed. */
void dependency_files_collect(DependencyFiles *files, const LiveProcess *process, int64_t end_ns);
/* For a process that will not be collected. */
void dependency_files_forget(DependencyFiles *files, const LiveProcess *process);

/* Tells which programs would not work as usual under a tracer. */
#pragma once

#include "collectors/ptrace/program_file.h"
#include "recording/write/recorder.h"

typedef struct ProgramCache ProgramCache;

ProgramCache *program_cache_new(bool calls_can_be_restarted);
void program_cache_free(ProgramCache *cache);

/* For a process that has just made `exec`, whose text ends with a NUL. Each file is read only once.
 */
ProgramKind program_kind(ProgramCache *cache, pid_t pid, const RawExec *exec);

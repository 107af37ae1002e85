/* Tells which programs would not work as usual under a tracer. */
#pragma once

#include "collectors/ptrace/program_file.h"
#include "recording/write/recorder.h"

/* So that each file is read only once. */
typedef struct {
    GHashTable *files; /* ProgramFile by a string that identifies the file; owns both */
    bool calls_can_be_restarted;
} ProgramCache;

/* For a process that has just made `exec`, whose text ends with a NUL. */
ProgramKind program_kind(ProgramCache *cache, pid_t pid, const RawExec *exec);

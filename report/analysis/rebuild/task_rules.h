/* Gives each task what its rule went by, and tells work from a build tool's bookkeeping. */
#pragma once

#include "report/analysis/rebuild/tasks.h"

/* What a task's invocations do. */
typedef struct {
    bool runs_program; /* other than a shell, a utility or a build tool */
    bool runs_build_tool;
    bool is_front_end; /* a script started it, and it started a build tool */
    bool follows_line; /* of its recipe, which built the target */
    bool may_write;    /* it is more than a shell's tests and messages, and mkdir */
    bool has_prerequisites;
    bool replaces_files; /* so that a new output may not have been missing */
} Members;

/* `members` has one for each task. */
void task_rules_add(Tasks *tasks, Members *members);

/* Finds what a compile may have read where neither the kernel nor a dependency file tells, by
 * following #include lines through the directories that its command names. */
#pragma once

#include "collectors/collector.h"
#include "collectors/inputs/step_root.h"
#include "toolchains/compiler_inputs.h"

typedef struct {
    int64_t process;
    int64_t start_ns;
    int64_t started_unix_ns;
    StepRoot step;
    OwnCode code;
} UndeclaredCompile;

/* Null for any other exec. It reads no file of the build's. */
UndeclaredCompile *undeclared_compile_new(const CollectorContext *context,
                                          const LiveProcess *process, const RawExec *exec);
void undeclared_compile_free(UndeclaredCompile *compile);

/* One thread uses it. */
typedef struct IncludeWalk IncludeWalk;

IncludeWalk *include_walk_new(MountWatch *mounts);
void include_walk_free(IncludeWalk *walk);

/* It borrows `compile` until the walk has ended. */
void include_walk_start(IncludeWalk *walk, const UndeclaredCompile *compile);
/* Goes on to the next version of a file that no walk has read yet, which is valid until the next
 * call. Null at the end. */
const RawInput *include_walk_next(IncludeWalk *walk);
/* All that the walk came to, as raw_files_append lists them. Empty if it had to give up. */
Strings include_walk_files(const IncludeWalk *walk);

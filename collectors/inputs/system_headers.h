/* Finds the system headers that -MMD leaves out of a dependency file, by following #include lines
 * through the compiler's search path. One thread uses it. */
#pragma once

#include "collectors/inputs/step_root.h"
#include "recording/write/row_writer.h"

typedef struct SystemHeaders SystemHeaders;

SystemHeaders *system_headers_new(MountWatch *mounts);
void system_headers_free(SystemHeaders *headers);

/* Starts again from the lines of `input`. `patterns` are as system_include_directories gives them.
 * It borrows those and `step`. */
void system_headers_start(SystemHeaders *headers, const StepRoot *step, char *const *patterns,
                          const RawInput *input);
/* The next header that has not been given before, until the next call; or null. */
const RawInput *system_headers_next(SystemHeaders *headers);

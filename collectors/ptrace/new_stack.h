/* At the exec stop, a program's arguments and environment lie just above its stack pointer. One
 * read of them costs a fraction of opening two files in /proc. */
#pragma once

#include "recording/write/recorder.h"

typedef struct {
    uint64_t words[8192];
} NewStack;

/* Points the exec's arguments and environment into `stack`. It leaves them alone where they are
 * too long for it, cannot be read, or belong to a 32-bit program. */
void new_stack_read(NewStack *stack, pid_t pid, RawExec *exec);

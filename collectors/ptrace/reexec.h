/* A privileged program that was exec'd under trace has been denied its privilege. Before it does
 * anything, its first system calls are turned into an exec of itself, which it makes untraced. */
#pragma once

#include "collectors/ptrace/system_call.h"

typedef struct {
    unsigned long stack; /* at its entry point */
    Registers first_call;
    int stops;
} Reexec;

/* At each system call stop after the exec, starting from zeros. True once it is time to detach. */
bool reexec_advance(Reexec *reexec, pid_t pid);

/* The two repairs that need a stopped tracee's registers. */
#pragma once

#include "collectors/ptrace/system_call.h"

/* At a signal stop. A tracee is woken even by signals that it ignores, which would fail calls
 * like epoll_wait with EINTR. This makes the call start again unless a handler runs. */
void restart_interrupted_call(pid_t tid, bool stops_at_calls);

/* A privileged program that was exec'd under trace has been denied its privilege. Before it does
 * anything, its first system calls are turned into an exec of itself, which it makes untraced. */
typedef struct {
    unsigned long stack; /* at its entry point */
    Registers first_call;
    int stops;
} Reexec;

/* At each system call stop after the exec, starting from zeros. True once it is time to detach. */
bool reexec_advance(Reexec *reexec, pid_t pid);

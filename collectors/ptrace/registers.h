/* The two repairs that need a stopped tracee's registers. */
#pragma once

#include "collectors/ptrace/system_call.h"

/* At a signal stop. A tracee is woken even by signals that it ignores, which would fail calls
 * like epoll_wait with EINTR. This makes the call start again unless a handler runs. */
void restart_interrupted_call(pid_t tid);

/* A privileged program that was exec'd under trace has been denied its privilege. Before it does
 * anything, its first system calls are turned into an exec of itself, which it makes untraced. */
typedef struct {
    unsigned long stack; /* at its entry point */
    Registers first_call;
    int stops;
} Reexec;

/* At the exec stop. Resume the tracee with PTRACE_SYSCALL from here on. */
Reexec reexec_begin(pid_t pid);
/* At each system call stop. True once it is time to detach. */
bool reexec_advance(Reexec *reexec, pid_t pid);

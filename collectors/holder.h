/* What the tracer tells a governor, and asks it. All of these are called on the tracer's thread. */
#pragma once

#include "recording/write/row_writer.h"

typedef struct {
    pid_t pid;
    bool stops; /* or goes on */
} HoldOrder;

typedef struct {
    void *state;
    /* `parent` is 0 where it is not known. */
    void (*note_fork)(void *state, pid_t parent, pid_t pid);
    /* Returns whether the process is to stay stopped until an order lets it go on. */
    bool (*note_exec)(void *state, pid_t pid, const RawExec *exec);
    /* Without `usage`, it runs on untraced. */
    void (*note_end)(void *state, pid_t pid, const Usage *usage);
    /* After each event, until the command has ended. Adds to `orders`, and returns the time by
     * which it must be called again. Both times are on the monotonic clock. */
    int64_t (*decide)(void *state, int64_t now_ns, bool command_is_stopped, GArray *orders);
} Holder;

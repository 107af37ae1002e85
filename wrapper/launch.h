/* Starts the command in two steps. It is forked before buildstat changes anything that a child
 * inherits, and it execs only once it has been placed and can be watched. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "wrapper/placement.h"

typedef struct {
    pid_t pid;
    int socket;
} Launch;

/* Call this before any thread exists. Afterwards, buildstat has every signal blocked. */
bool launch_fork(Launch *launch, char *const *argv, Placement *placement, GError **error);

/* Lets the command go. Returns 0 once it runs, or the errno with which its exec failed. */
int launch_release(Launch *launch);

/* Ends the child without running the command. It still has to be waited for. */
void launch_abort(Launch *launch);

/* Starts the command in two steps. It is forked before buildstat changes anything that a child
 * inherits, and it execs only once it has been placed and can be watched. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "wrapper/placement.h"

typedef struct {
    pid_t pid;
    int socket; /* after the release, readable once the exec has worked or failed */
    GArray *inherited_fds;
} Launch;

/* Call this first, before any thread exists. Afterwards, buildstat has every signal blocked. */
bool launch_prepare(GError **error);
bool launch_fork(Launch *launch, char *const *argv, Placement *placement, GError **error);

/* In another child of buildstat: closes its copies of the command's descriptors, except stderr. */
void launch_disown(Launch *launch);

/* Lets the command go, and closes buildstat's copies of its descriptors, except stderr. */
void launch_release(Launch *launch);
/* Returns 0 once it runs, or the errno with which its exec failed. */
int launch_result(Launch *launch);

/* Ends the child without running the command. */
void launch_abort(Launch *launch);

/* Where nothing could be released: buildstat itself becomes the command. Returns an errno. */
int launch_in_place(char *const *argv);

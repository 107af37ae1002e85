/* Starts the command in two steps. It is forked before buildstat changes anything that a child
 * inherits, and it execs only once it has been placed and can be watched. */
#pragma once

#include "wrapper/children.h"
#include "wrapper/placement.h"

/* Call this first, before any thread exists. Afterwards, buildstat has every signal blocked. Fails
 * where the resource limits leave too little to record safely. */
bool launch_prepare(GError **error);
/* The child execs once it is sent a message; until then, child_stop ends it. Its socket then
 * closes, or brings the errno with which the exec failed. */
bool launch_fork(Child *command, char *const *argv, Placement *placement, GError **error);

/* Closes this process's copies of the descriptors that the command inherits, except stderr. A pipe
 * must end, and a lock be released, when the build closes it. */
void launch_close_inherited(void);

/* Where nothing could be released: buildstat itself becomes the command. Returns an errno. */
int launch_in_place(char *const *argv);

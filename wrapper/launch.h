/* Starts the command in two steps. It is forked before buildstat changes anything that a child
 * inherits, and it execs only once it has been placed and can be watched. */
#pragma once

#include "wrapper/children.h"
#include "wrapper/placement.h"

/* Call this first, before any thread exists. Afterwards, buildstat has every signal blocked. Fails
 * where the resource limits leave too little to record safely. */
bool launch_prepare(GError **error);
/* Until the release, child_stop ends the child without running the command. */
bool launch_fork(Child *command, char *const *argv, Placement *placement, GError **error);

/* Lets the command exec. Its socket can be read once that has worked or failed. */
void launch_release(const Child *command);
/* Returns 0 once it runs, or the errno with which its exec failed. */
int launch_result(const Child *command);

/* Closes this process's copies of the descriptors that the command inherits, except stderr. A pipe
 * must end, and a lock be released, when the build closes it. */
void launch_close_inherited(void);

/* Where nothing could be released: buildstat itself becomes the command. Returns an errno. */
int launch_in_place(char *const *argv);

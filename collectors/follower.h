/* Follows process trees by sampling them through libproc2, on a thread of its own. It serves the
 * `sample` method, and the programs for which ptrace steps aside. */
#pragma once

#include "recording/write/recorder.h"

typedef struct Follower Follower;

/* Which new processes are followed, beside the children of those that are. 0 for neither. */
typedef struct {
    pid_t reaper; /* its new children are the build's orphans */
    pid_t tracer; /* what this thread traces is left to it */
} Adoption;

Follower *follower_new(Recorder *recorder, Adoption adoption, GError **error);
/* Follows a process that the recorder knows, and its descendants from now on. `exec` is the one
 * that was last recorded for it, or null if it has made none. */
void follower_add(Follower *follower, pid_t pid, int64_t process, const RawExec *exec);
/* Takes a last look, and ends the processes that have gone. */
void follower_free(Follower *follower);

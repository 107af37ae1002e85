/* Opens a step's files a moment after it did: as its user, in its root, and not where that could
 * fail the build's umount or wait for a server. One thread uses it. */
#pragma once

#include "collectors/proc/root.h"

typedef struct {
    RootQuery query;
    /* For the files of a dependency file, before whose reading ptrace lets no umount start. Any
     * other is read on a mount that the build may remove only while its step is running. */
    bool is_declared;
    Root held; /* if the step has ended, and its root is not ours; else NO_ROOT */
} StepRoot;

/* The copy owns its text and descriptors, and step_root_clear frees them. */
StepRoot step_root_copy(const StepRoot *step);
void step_root_clear(StepRoot *step);

typedef struct MountWatch MountWatch;

/* Before the build starts, since it takes the mounts of this moment for lasting ones. */
MountWatch *mount_watch_new(void);
void mount_watch_free(MountWatch *mounts);

/* The root in which to look at `path`, or NO_ROOT if that is not to be done now. */
Root step_root_open(const StepRoot *step, MountWatch *mounts, const char *path);
/* As root_open_file. errno is ESRCH where that gave no root, though another step's may do. */
int step_open_file(const StepRoot *step, MountWatch *mounts, const char *path);

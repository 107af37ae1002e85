/* Finds the cgroup directories of this process, whatever the layout, namespace or mount. */
#pragma once

#include "collectors/build.h"

/* The v1 controller of each hierarchy. That of the unified one is "", as in /proc/PID/cgroup. */
extern const char *const HIERARCHY_CONTROLLERS[HIERARCHY_COUNT];

/* Fills in the cgroups that hold this process, and the mounts through which they are seen. */
void cgroups_find(CgroupDirectories *current, CgroupDirectories *mount);
/* The same from the text of /proc/self/cgroup and /proc/self/mountinfo. */
void cgroups_parse(const char *membership, const char *mounts, CgroupDirectories *current,
                   CgroupDirectories *mount);
void cgroups_clear(CgroupDirectories *cgroups);

/* The path that the text of /proc/PID/cgroup gives for `hierarchy`, or null. */
char *cgroups_path(const char *membership, Hierarchy hierarchy);

/* `v1` where its controller has a hierarchy of its own, and otherwise the unified one. */
static inline Hierarchy cgroups_governing(const CgroupDirectories *cgroups, Hierarchy v1)
{
    return cgroups->directory[v1] != nullptr ? v1 : HIERARCHY_UNIFIED;
}

/* Shortens `directory` to its parent, unless it is `top` already. */
bool cgroups_ascend(char *directory, const char *top);

/* The lines of a file such as cgroup.procs; none where it cannot be read. */
char **cgroups_lines(const char *directory, const char *name);

/* Whether a v2 cgroup gives its children that controller. */
bool cgroups_enables(const char *directory, const char *controller);

/* Finds the cgroups of this process, whatever the layout, namespace or mount. */
#pragma once

#include <sys/types.h>

/* The hierarchies that matter to us. On cgroup v2 there is only the first. */
typedef enum {
    HIERARCHY_UNIFIED,
    HIERARCHY_MEMORY,
    HIERARCHY_CPU,
    HIERARCHY_CPUACCT,
    HIERARCHY_COUNT
} Hierarchy;

/* The v1 controller of each hierarchy. That of the unified one is "", as in /proc/PID/cgroup. */
extern const char *const HIERARCHY_CONTROLLERS[HIERARCHY_COUNT];

/* Both paths are interned, so they can be compared as pointers. Both are null for no cgroup. */
typedef struct {
    const char *directory;
    const char *mount; /* the top of its hierarchy, as far as we can see */
} Cgroup;

/* Fills in the cgroup that holds this process in each hierarchy. */
void cgroups_find(Cgroup *cgroups);
/* The same for another process, given its directory in /proc. */
void cgroups_find_of(const char *process, Cgroup *cgroups);
/* The same from the text of /proc/self/cgroup and /proc/self/mountinfo. */
void cgroups_parse(const char *membership, const char *mounts, Cgroup *cgroups);

/* The cgroup of the hierarchy `v1` if there is one, and otherwise that of the unified one. */
static inline Cgroup cgroups_governing(const Cgroup *cgroups, Hierarchy v1)
{
    return cgroups[cgroups[v1].directory != nullptr ? v1 : HIERARCHY_UNIFIED];
}

/* The top of a mount has none. */
Cgroup cgroups_parent(Cgroup cgroup);

/* The directory of `cgroup` or of its nearest ancestor that has `file`, or null. A v2 cgroup has a
 * controller's files only if its parent enables the controller. */
const char *cgroups_nearest_with(Cgroup cgroup, const char *file);

/* All the lines of a file such as cgroup.procs; none where it cannot be read. */
char **cgroups_read_lines(const char *directory, const char *name);

/* Moves a process into a cgroup. Sets errno on failure. */
bool cgroups_move(const char *directory, pid_t pid);

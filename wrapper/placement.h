/* Gives the build a cgroup of its own, inside the caller's limits. */
#pragma once

#include <glib.h>

#include "collectors/collector.h"
#include "wrapper/own_cgroup.h"
#include "wrapper/requested_limits.h"

/* Set `requested`, and leave the rest zero. */
typedef struct {
    RequestedLimits requested;
    Build build; /* until the placement is complete, its cgroups and limits are the caller's */
    cpu_set_t caller_affinity;
    OwnCgroup *own[HIERARCHY_COUNT];
    const char *obstacles[HIERARCHY_COUNT]; /* why each attempt at a cgroup failed */
    pid_t scope_keeper;                     /* keeps a systemd scope alive, or 0 */
} Placement;

/* Forks the build, and returns as fork does. No other thread may exist yet. */
pid_t placement_fork(Placement *placement);

/* Call this while the child waits to exec the command. Fails only where a requested limit cannot be
 * set: otherwise the build at worst stays in the caller's cgroup. */
bool placement_complete(Placement *placement, GError **error);

/* "v1", "v2", or null where the build has no cgroup of its own. */
const char *placement_version(const Placement *placement);

/* Moves any daemon that the build left back to the caller's cgroup, and removes ours. */
void placement_clear(Placement *placement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Placement, placement_clear)

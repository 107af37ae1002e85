/* Gives the build a cgroup of its own, inside the caller's limits. */
#pragma once

#include <glib.h>

#include "collectors/build.h"
#include "wrapper/rehearsal.h"

typedef struct Placement Placement;

Placement *placement_new(const Rehearsal *rehearsal);

/* Forks the build, and returns as fork does. No other thread may exist yet. */
pid_t placement_fork(Placement *placement);

/* Call this while the child waits to exec the command. Fails only where a rehearsal cannot be
 * honoured: otherwise the build at worst stays in the caller's cgroup. */
bool placement_complete(Placement *placement, GError **error);

const Build *placement_build(const Placement *placement);
/* "v1", "v2", or null where the build has no cgroup of its own. */
const char *placement_version(const Placement *placement);
/* Why the build has no cgroup of its own, or null where it has one. */
const char *placement_obstacle(const Placement *placement);

/* Hands any daemon that the build left back to the caller's cgroup, and removes ours. */
void placement_free(Placement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Placement, placement_free)

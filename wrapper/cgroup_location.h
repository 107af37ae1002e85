/* The places where the build's cgroup can be made, and the limits that it needs in each. */
#pragma once

#include "wrapper/own_cgroup.h"
#include "wrapper/requested_limits.h"

/* Each returns an empty cgroup that keeps the limits of the caller, which is in `cgroups`, and has
 * the requested ones. A sibling is made only on v2. */
OwnCgroup *cgroup_location_child(const Cgroup *cgroups, Hierarchy hierarchy,
                                 const RequestedLimits *requested, GError **error);
OwnCgroup *cgroup_location_sibling(const Cgroup *cgroups, const RequestedLimits *requested,
                                   GError **error);

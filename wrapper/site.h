/* The places where the build's cgroup can be made, and the limits that it needs in each. */
#pragma once

#include "wrapper/group.h"
#include "wrapper/rehearsal.h"
#include "wrapper/scope.h"

typedef struct {
    CgroupDirectories caller;
    CgroupDirectories mount;
    Rehearsal rehearsal;
} Site;

/* The option that needs a limit which `hierarchy` would have to set, or null. */
const char *site_rehearsed_option(const Site *site, Hierarchy hierarchy);
/* Whether one cgroup serves both, as with v1's usual "cpu,cpuacct". */
bool site_mounted_together(const Site *site, Hierarchy a, Hierarchy b);

/* Each returns an empty group that has the rehearsal's limits, and keeps the caller's. */
Group *site_make_child(const Site *site, Hierarchy hierarchy, GError **error);
Group *site_make_sibling(const Site *site, GError **error);
Group *site_make_in_scope(const Site *site, const Scope *scope, GError **error);

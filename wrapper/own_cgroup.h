/* A cgroup that buildstat makes for the build, in one hierarchy. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "collectors/cgroups.h"
#include "wrapper/requested_limits.h"

typedef struct {
    Cgroup cgroup;
    const char *caller; /* the directory of the cgroup that gets any process left at the end */
    struct cgroup *v1;  /* libcgroup's handle, or null where the files serve */
    /* An flock on the directory says that its owner lives. Unlike a pid, that means the same in
     * every namespace and is never reused. */
    int lock;
} OwnCgroup;

/* Each returns an empty cgroup that keeps the limits of the caller, which is in `cgroups`, and has
 * the requested ones. A sibling is made only on v2. */
OwnCgroup *own_cgroup_create_child(const Cgroup *cgroups, Hierarchy hierarchy,
                                   const RequestedLimits *requested, GError **error);
OwnCgroup *own_cgroup_create_sibling(const Cgroup *cgroups, const RequestedLimits *requested,
                                     GError **error);

/* On v2 only: a fork whose child is born in the cgroup. */
pid_t own_cgroup_fork(const OwnCgroup *own);
/* Moves in the cgroup's first process, unless it is there already. It must be single-threaded. A
 * `pid` of 0 is this process. */
bool own_cgroup_attach(const OwnCgroup *own, pid_t pid, GError **error);

/* Moves its processes out, and removes it. */
void own_cgroup_free(OwnCgroup *own);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnCgroup, own_cgroup_free)

/* Removes the cgroups in `parent` whose buildstat has died and whose build has ended. */
void own_cgroup_remove_stale(const char *parent);

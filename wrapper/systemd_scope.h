/* A transient systemd scope, in which we may make cgroups that have controllers. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "collectors/cgroups.h"

/* Moves `pid` for good from the v2 `cgroup` into a child of a new scope, and sets `cgroup` to that
 * child. Fails without systemd, and where the move would change the limits on the process. Unless
 * the scope is `required` for a limit that the user asked for, it also fails where systemd-oomd
 * runs. The scope has the memory controller. It has the cpu controller only `with_cpu`, because
 * that changes the weights of its neighbours too.
 *
 * systemd removes a scope as soon as it is empty, which would lose the build's final counts. So
 * this returns the pid of an idle child that stays there until it is killed, or 0 on failure. */
pid_t systemd_scope_enter(pid_t pid, Cgroup *cgroup, bool with_cpu, bool required, GError **error);

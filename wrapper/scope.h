/* A transient systemd scope, in which we may make cgroups that have controllers. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct Scope Scope;

/* Moves `pid` from the v2 cgroup `caller` into a new scope, for good. Fails without systemd, and
 * where the move would change the limits on the process. The scope has the memory controller, and
 * only `with_cpu` the cpu controller, which changes the weights of its neighbours too. Unless
 * it is `required` for a limit that the user asked for, it also fails where systemd-oomd runs. */
Scope *scope_create(pid_t pid, const char *caller, const char *mount, bool with_cpu, bool required,
                    GError **error);

/* Where to make the build's cgroup. */
const char *scope_directory(const Scope *scope);
/* A cgroup of the scope that may hold processes; `pid` starts in it. */
const char *scope_home(const Scope *scope);

/* Lets systemd remove the scope, once any daemon in it has ended. */
void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* One cgroup that buildstat makes, in one hierarchy. */
#pragma once

#include <glib.h>

#include "collectors/build.h"

typedef struct Group Group;

/* Makes a group in the directory `parent`, of the hierarchy mounted at `mount`. Whatever is still
 * in it at the end goes to the cgroup `home`. */
Group *group_create(Hierarchy hierarchy, const char *mount, const char *parent, const char *home,
                    GError **error);
const char *group_directory(const Group *group);

/* Writes one control file, such as "memory.max". */
bool group_set(Group *group, const char *name, const char *value, GError **error);
/* Sets one control file to what it holds in the cgroup `source`, if it is there. */
bool group_copy(Group *group, const char *name, const char *source, GError **error);

/* Three ways in: a fork whose child is born in a v2 group, the calling thread's own entry into a
 * v1 group, and moving another process. */
pid_t group_fork(const Group *group);
bool group_enter(const Group *group);
bool group_attach(const Group *group, pid_t pid, GError **error);

/* Sends its processes home, and removes it. */
void group_free(Group *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Group, group_free)

/* Removes the groups in `parent` whose buildstat has died and whose build has ended. */
void group_sweep(const char *parent);

/* Writes to a file of a cgroup that is not a Group. Sets errno on failure. */
bool group_write(const char *directory, const char *name, const char *value);
bool group_move(const char *directory, pid_t pid);

/* Files as another process sees them, from its own root directory and mount namespace. */
#pragma once

#include <glib.h>
#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

/* A process's real ids: a setuid program's arguments are still its caller's. */
typedef struct {
    uid_t uid;
    gid_t gid;
} User;

/* Which root is wanted. For the one that a process has now, `pid` is enough. */
typedef struct {
    pid_t pid;

    /* For the one that it had earlier. It may since have ended, or changed its root. */
    const char *path; /* in its mount namespace; may be empty */
    pid_t parent_pid; /* 0 if unknown */
    uint64_t mount_id;
    uint64_t inode;
    bool is_ours;
    User user;
} RootQuery;

/* Descriptors, or -1. They keep mounts busy, so they are closed soon. */
typedef struct {
    int directory;
    /* Once its last process has ended, a namespace loses its mounts, which exposes the files that
     * they covered. -1 for our own. */
    int namespace;
    User user;    /* files are looked up with its rights, and not with root's */
    bool is_ours; /* all share its descriptor, which stays open */
} Root;

constexpr Root NO_ROOT = {.directory = -1, .namespace = -1};

/* For the root that a process has now, to be opened later. */
RootQuery root_query_of(pid_t pid);
Root root_open(const RootQuery *query);
void root_close(Root root);

/* Opens a regular file for reading, or gives -1. Neither ".." nor a link leads out of `root`, or
 * through /proc to a descriptor or directory of ours. */
int root_open_file(Root root, const char *path);
/* The same for a directory. */
int root_open_directory(Root root, const char *path);
/* These three follow links, within `root`. */
bool root_stat(Root root, const char *path, struct stat *status);
/* Also asks for the time of birth. Sets errno on failure. */
bool root_statx(Root root, const char *path, struct statx *status);
/* Sets `real` to the path without links, or leaves it alone. */
void root_real_path(Root root, const char *path, GString *real);

/* Where a link such as "cwd", in a process's directory of /proc, leads as that process sees it.
 * Empty if that is unknown, or outside its root. `buffer` gets the path as we see it. */
const char *root_read_link(const char *process, const char *name, char buffer[PATH_MAX]);

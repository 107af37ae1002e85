/* Files as another process sees them, from its own root directory and mount namespace. */
#pragma once

#include <sys/types.h>

/* Descriptors, or -1. They keep mounts busy, so they are closed soon. */
typedef struct {
    int directory;
    /* Once its last process has ended, a namespace loses its mounts, which exposes the files that
     * they covered. -1 for our own. */
    int namespace;
} Root;

/* Of a live process. */
Root root_of_process(pid_t pid);
/* In our own mount namespace. */
Root root_at(const char *path);
void root_close(Root root);

/* Opens a regular file for reading, or gives -1. Neither ".." nor a link leads out of `root`, or
 * through /proc to a descriptor or directory of ours. */
int root_open_file(Root root, const char *path);

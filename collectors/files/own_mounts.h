/* Looks at files on the two mounts that buildstat keeps busy anyway: those of its root and of its
 * working directory. A look at any other could make the build's umount fail. */
#pragma once

#include <sys/stat.h>

/* Only from the kernel's cache, so it never waits for a disk or a server, and only since
 * Linux 5.12. It follows no link. `directory` is the working directory's path. */
bool own_mounts_stat(const char *directory, const char *path, struct statx *status);

#include "collectors/files/own_mounts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/paths.h"

bool own_mounts_stat(const char *directory, const char *path, struct statx *status)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_CACHED | RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS};
    g_auto(Fd) fd = (int)syscall(SYS_openat2, AT_FDCWD, path_beneath(path, directory) ?: path, &how,
                                 sizeof how);
    return fd >= 0 &&
           statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, status) == 0;
}

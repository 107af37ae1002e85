#include "collectors/files/own_mounts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/paths.h"

bool own_mounts_stat(const char *directory, const char *path, struct statx *status)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_CACHED | RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, AT_FDCWD, path_beneath(path, directory) ?: path, &how,
                          sizeof how);
    if (fd < 0)
        return false;
    bool found = statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, status) == 0;
    close(fd);
    return found;
}

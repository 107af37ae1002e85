#include "recording/write/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "recording/model/file.h"

static bool may_replace(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || fail_errno(error, "cannot write %s", path);
    if (S_ISDIR(status.st_mode))
        return fail(error, "%s is a directory; a recording is one file", path);
    if (access(path, R_OK | W_OK) != 0)
        return fail_errno(error, "cannot write %s", path);
    if (!S_ISREG(status.st_mode) || (status.st_size > 0 && !file_is_recording(path)))
        return fail(error, "%s exists and is not a recording, so it is left alone", path);
    return !file_is_being_recorded(path) ||
           fail(error, "another buildstat is recording to %s", path);
}

bool destination_claim(Destination *destination, const char *path, GError **error)
{
    if (*path == '\0' || g_str_equal(path, "-") || g_str_has_suffix(path, "/"))
        return fail(error, "\"%s\" is not a file name; a recording is one file", path);
    if (!may_replace(path, error))
        return false;
    /* Through a symbolic link, replace the recording and not the link. */
    g_autofree char *target = realpath(path, nullptr) ?: g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *draft = g_build_filename(folder, DRAFT_PREFIX "XXXXXX", nullptr);
    int fd = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    fchmod(fd, 0600); /* whatever the umask */
    file_lock_for_recording(fd);
    *destination = (Destination){g_steal_pointer(&target), g_steal_pointer(&draft), fd};
    return true;
}

bool destination_publish(Destination *destination, GError **error)
{
    /* If the build has deleted the draft already, it is restored at the end like any other. */
    if (rename(destination->draft, destination->path) != 0 && errno != ENOENT)
        return fail_errno(error, "cannot write %s", destination->path);
    g_clear_pointer(&destination->draft, g_free);
    return true;
}

/* A build that cleans its tree can remove a recording there while it is written. */
static void restore(const Destination *destination, off_t size, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(destination->path);
    g_mkdir_with_parents(folder, 0777);
    if (!may_replace(destination->path, error))
        return;
    g_auto(Fd) copy = open(destination->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    off_t copied = 0;
    while (copy >= 0 && sendfile(copy, destination->fd, &copied, (size_t)(size - copied)) > 0)
        continue;
    if (copied < size)
        fail_errno(error, "%s was removed during the build and cannot be put back",
                   destination->path);
}

void destination_release(Destination *destination, GError **error)
{
    struct stat status;
    if (destination->draft != nullptr)
        unlink(destination->draft);
    else if (fstat(destination->fd, &status) == 0 && status.st_nlink == 0)
        restore(destination, status.st_size, error);
    close(destination->fd);
    g_free(destination->draft);
    g_free(destination->path);
}

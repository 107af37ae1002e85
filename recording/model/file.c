#include "recording/model/file.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "base/fd.h"

/* Where SQLite's file format keeps the application id, big-endian. */
enum { APPLICATION_ID_OFFSET = 68 };
/* The path may name a pipe or a terminal. */
enum { INSPECT_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };
/* On the first byte, which SQLite's own locks leave alone. */
static const struct flock RECORDER_LOCK = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};

bool file_is_recording(const char *path)
{
    g_auto(Fd) fd = open(path, INSPECT_FLAGS);
    guint32 id = 0;
    return fd >= 0 && pread(fd, &id, sizeof id, APPLICATION_ID_OFFSET) == sizeof id &&
           GUINT32_FROM_BE(id) == RECORDING_APPLICATION_ID;
}

void file_lock_for_recording(int fd)
{
    fcntl(fd, F_OFD_SETLK, &RECORDER_LOCK);
}

bool file_is_being_recorded(const char *path)
{
    g_auto(Fd) fd = open(path, INSPECT_FLAGS);
    struct flock lock = RECORDER_LOCK;
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

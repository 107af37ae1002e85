#include "collectors/waits/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "collectors/kernel_text.h"

/* A linker may have thousands of files open, and waits for none of them. */
enum { MAX_DESCRIPTORS_READ = 256 };
enum { FDINFO_BYTES = 4096 };

ProcPath descriptor_path(pid_t pid, const Descriptor *descriptor)
{
    return proc_numbered(proc_file(process_directory(pid).path, "fd").path, descriptor->fd);
}

const Descriptor *descriptors_find(const GArray *descriptors, const Descriptor *file,
                                   const Descriptor *after)
{
    const Descriptor *all = (const Descriptor *)descriptors->data;
    for (size_t i = after != nullptr ? (size_t)(after - all) + 1 : 0; i < descriptors->len; i++) {
        if (all[i].inode == file->inode && all[i].device == file->device)
            return &all[i];
    }
    return nullptr;
}

/* "lock:\t1: FLOCK  ADVISORY  WRITE 4321 fe:00:1234 0 EOF". A lease has no such ADVISORY. */
LockMode fdinfo_parse_lock(const char *text, int64_t *offset)
{
    enum { OFFSET_COLUMN = 4 };
    LockMode strongest = UNLOCKED;
    for (const char *at = text; (at = strstr(at, "ADVISORY ")) != nullptr; at++) {
        LockMode mode = g_str_has_prefix(at, "ADVISORY  WRITE") ? LOCKED_EXCLUSIVE : LOCKED_SHARED;
        if (mode > strongest) {
            strongest = mode;
            *offset = kernel_column(at, OFFSET_COLUMN);
        }
    }
    return strongest;
}

static void read_fdinfo(const char *process, const char *fd, char text[static FDINFO_BYTES])
{
    kernel_read(proc_file(process, "fdinfo").path, fd, text, FDINFO_BYTES);
}

/* By path, because a lock file that is deleted hands its inode to the next file that is made. */
static guint number_lock(GHashTable *lock_numbers, int folder, const char *fd, int64_t offset)
{
    char path[PATH_MAX] = "";
    if (readlinkat(folder, fd, path, sizeof path - 1) < 0)
        return 0;
    g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT " %s", offset, path);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(lock_numbers, key));
    if (number == 0) {
        number = g_hash_table_size(lock_numbers) + 1;
        g_hash_table_insert(lock_numbers, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    }
    return number;
}

/* An epoll's fdinfo has a line "tfd: 8 events: ..." for each file that it watches. */
static void note_watched(const char *text, bool watched[static MAX_DESCRIPTORS_READ])
{
    for (const char *at = text; (at = strstr(at, "\ntfd:")) != nullptr; at++) {
        int64_t fd = kernel_number(at + strlen("\ntfd:"));
        if (fd >= 0 && fd < MAX_DESCRIPTORS_READ)
            watched[fd] = true;
    }
}

GArray *descriptors_read(pid_t pid, const GArray *ignored, GHashTable *lock_numbers)
{
    GArray *descriptors = g_array_new(false, false, sizeof(Descriptor));
    ProcPath process = process_directory(pid);
    DIR *entries = opendir(proc_file(process.path, "fd").path);
    if (entries == nullptr)
        return descriptors;
    int folder = dirfd(entries);
    bool watched[MAX_DESCRIPTORS_READ] = {};
    char text[FDINFO_BYTES];
    for (const struct dirent *entry; (entry = readdir(entries)) != nullptr;) {
        const char *fd = entry->d_name;
        Descriptor each = {.fd = (int)kernel_number(fd)};
        if (each.fd >= MAX_DESCRIPTORS_READ)
            break;
        /* From the kernel's cache: a network file system must not be asked. */
        struct statx file;
        if (each.fd < 0 ||
            statx(folder, fd, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &file) != 0 ||
            S_ISCHR(file.stx_mode))
            continue;
        each.device = makedev(file.stx_dev_major, file.stx_dev_minor);
        each.inode = file.stx_ino;
        if (ignored != nullptr && descriptors_find(ignored, &each, nullptr) != nullptr)
            continue;
        struct stat link;
        if (S_ISSOCK(file.stx_mode)) {
            each.kind = OPEN_SOCKET;
        } else if (S_ISFIFO(file.stx_mode)) {
            each.kind = OPEN_PIPE;
            bool found = fstatat(folder, fd, &link, AT_SYMLINK_NOFOLLOW) == 0;
            each.reads = found && (link.st_mode & S_IRUSR) != 0;
            each.writes = found && (link.st_mode & S_IWUSR) != 0;
        } else {
            int64_t offset = 0;
            read_fdinfo(process.path, fd, text);
            note_watched(text, watched);
            /* An epoll or an eventfd has no type, and shares its inode with all the others. */
            if ((file.stx_mode & S_IFMT) == 0)
                continue;
            each.lock = fdinfo_parse_lock(text, &offset);
            if (each.lock != UNLOCKED)
                each.lock_number = number_lock(lock_numbers, folder, fd, offset);
        }
        g_array_append_val(descriptors, each);
    }
    closedir(entries);
    for (guint i = 0; i < descriptors->len; i++) {
        Descriptor *each = &g_array_index(descriptors, Descriptor, i);
        each->in_epoll = watched[each->fd];
    }
    return descriptors;
}

#include "collectors/proc/root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/paths.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/files.h"

/* In our own mount namespace. */
static Root root_at(const char *path)
{
    return (Root){open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), -1};
}

static Root root_of_process(pid_t pid)
{
    ProcPath process = process_directory(pid);
    int namespace = kernel_open(process.path, "ns/mnt", O_RDONLY);
    int directory = namespace >= 0 ? root_at(proc_file(process.path, "root").path).directory : -1;
    return (Root){directory, namespace};
}

/* Gives `found` back, or closes it. A mount belongs to one namespace, so its id tells that too. */
static Root keep_if_wanted(const RootQuery *query, Root found)
{
    struct statx status;
    if (statx(found.directory, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) == 0 &&
        status.stx_mnt_id == query->mount_id && status.stx_ino == query->inode)
        return found;
    root_close(found);
    return (Root){-1, -1};
}

RootQuery root_query_of(pid_t pid)
{
    ProcPath root = proc_file(process_directory(pid).path, "root");
    struct statx its = {}, ours = {};
    statx(AT_FDCWD, root.path, 0, STATX_INO | STATX_MNT_ID, &its);
    statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours);
    /* Before Linux 5.8 a mount has no id, and another namespace looks like ours. */
    bool is_ours = (its.stx_mask & STATX_MNT_ID) != 0 && its.stx_mnt_id == ours.stx_mnt_id &&
                   its.stx_ino == ours.stx_ino;
    return (RootQuery){.pid = pid,
                       .path = "/",
                       .mount_id = its.stx_mnt_id,
                       .inode = its.stx_ino,
                       .is_ours = is_ours};
}

Root root_open(const RootQuery *query)
{
    if (query->path == nullptr)
        return root_of_process(query->pid);
    if (query->is_ours)
        return root_at("/");
    Root found = keep_if_wanted(query, root_of_process(query->pid));
    if (found.directory < 0)
        found = keep_if_wanted(query, root_of_process(query->parent_pid));
    if (found.directory < 0)
        found = keep_if_wanted(query, root_at(query->path));
    return found;
}

void root_close(Root root)
{
    close(root.directory);
    close(root.namespace);
}

static int open_without_links(int root, const char *path, int flags)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    int at = openat(root, ".", O_PATH | O_CLOEXEC), depth = 0;
    for (char **name = names; *name != nullptr && at >= 0; name++) {
        bool up = strcmp(*name, "..") == 0;
        if (**name == '\0' || strcmp(*name, ".") == 0 || (up && depth == 0))
            continue;
        depth += up ? -1 : 1;
        int next =
            openat(at, *name, O_NOFOLLOW | O_CLOEXEC | (name[1] == nullptr ? flags : O_PATH));
        close(at);
        at = next;
    }
    return at;
}

static int open_in_root(int root, const char *path, int flags)
{
    struct open_how how = {.flags = flags | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    /* Linux 5.6 added the call, sandboxes may deny it, and any rename can make it give up. */
    if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
        return open_without_links(root, path, flags);
    return fd;
}

int root_open_file(Root root, const char *path)
{
    /* Looked at first: merely opening a pipe would release its writer. */
    int fd = root.directory >= 0 ? open_in_root(root.directory, path, O_PATH) : -1;
    if (fd < 0)
        return -1;
    struct stat status;
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    close(fd);
    return is_regular ? open_in_root(root.directory, path, O_RDONLY | O_NONBLOCK | O_NOCTTY) : -1;
}

bool root_stat(Root root, const char *path, struct stat *status)
{
    int fd = root.directory >= 0 ? open_in_root(root.directory, path, O_PATH) : -1;
    if (fd < 0)
        return false;
    bool found = fstat(fd, status) == 0;
    close(fd);
    return found;
}

void root_real_path(Root root, const char *path, GString *real)
{
    int fd = open_in_root(root.directory, path, O_PATH);
    g_autofree char *file = g_file_read_link(proc_numbered("/proc/self/fd", fd).path, nullptr);
    g_autofree char *top =
        g_file_read_link(proc_numbered("/proc/self/fd", root.directory).path, nullptr);
    close(fd);
    const char *rest = file != nullptr && top != nullptr ? path_beneath(file, top) : nullptr;
    if (rest != nullptr)
        g_string_printf(real, "/%s", rest);
}

static void read_link(const char *process, const char *name, char target[PATH_MAX])
{
    ssize_t length = readlink(proc_file(process, name).path, target, PATH_MAX - 1);
    target[MAX(length, 0)] = '\0';
}

/* The kernel gives both paths from our root. */
const char *root_read_link(const char *process, const char *name, char buffer[PATH_MAX])
{
    char root[PATH_MAX];
    read_link(process, name, buffer);
    read_link(process, "root", root);
    if (strlen(root) <= strlen("/"))
        return buffer;
    const char *rest = path_beneath(buffer, root);
    return rest == nullptr ? "" : *rest == '\0' ? "/" : buffer + strlen(root);
}

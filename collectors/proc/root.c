#include "collectors/proc/root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/paths.h"
#include "collectors/capabilities.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/files.h"

/* In our own mount namespace. */
static Root root_at(const char *path)
{
    return (Root){open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), .namespace = -1};
}

static int own_directory = -1;

static void open_own_directory(void)
{
    own_directory = root_at("/").directory;
}

static Root own_root(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_own_directory);
    return (Root){own_directory, .namespace = -1, .is_ours = true};
}

static Root root_of_process(pid_t pid)
{
    ProcPath process = process_directory(pid);
    int namespace = kernel_open(process.path, "ns/mnt", O_RDONLY);
    int directory = namespace >= 0 ? root_at(proc_file(process.path, "root").path).directory : -1;
    return (Root){directory, .namespace = namespace};
}

/* Its ids are -1, which nobody has, once it has gone. */
static User user_of(pid_t pid)
{
    char status[PROC_STATUS_BYTES];
    kernel_read(process_directory(pid).path, "status", status, sizeof status);
    return (User){(uid_t)kernel_field(status, "Uid"), (gid_t)kernel_field(status, "Gid")};
}

/* Gives `found` back, or closes it. A mount belongs to one namespace, so its id tells that too. */
static Root keep_if_wanted(const RootQuery *query, Root found)
{
    struct statx status;
    if (statx(found.directory, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) == 0 &&
        status.stx_mnt_id == query->mount_id && status.stx_ino == query->inode)
        return found;
    root_close(found);
    return NO_ROOT;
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
                       .is_ours = is_ours,
                       .user = user_of(pid)};
}

static Root find_root(const RootQuery *query)
{
    if (query->path == nullptr)
        return root_of_process(query->pid);
    if (query->is_ours)
        return own_root();
    Root found = keep_if_wanted(query, root_of_process(query->pid));
    if (found.directory < 0)
        found = keep_if_wanted(query, root_of_process(query->parent_pid));
    if (found.directory < 0)
        found = keep_if_wanted(query, root_at(query->path));
    return found;
}

Root root_open(const RootQuery *query)
{
    Root root = find_root(query);
    root.user = query->path != nullptr ? query->user : user_of(query->pid);
    return root;
}

void root_close(Root root)
{
    if (!root.is_ours)
        close(root.directory);
    if (root.namespace >= 0)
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

static int open_beneath(int root, const char *path, int flags)
{
    struct open_how how = {.flags = flags | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    /* Linux 5.6 added the call, sandboxes may deny it, and any rename can make it give up. */
    if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
        return open_without_links(root, path, flags);
    return fd;
}

/* A step that has given up root must not have us read for it what it cannot. */
static bool has_our_rights(Root root)
{
    return root.user.uid == 0 || geteuid() != 0 || !has_capability(CAP_SETUID);
}

/* These ids belong to the thread. Its groups, which root has no need of, are not taken back. */
static int open_in_root(Root root, const char *path, int flags)
{
    if (root.directory < 0)
        return -1;
    if (has_our_rights(root))
        return open_beneath(root.directory, path, flags);
    syscall(SYS_setgroups, 0, nullptr);
    gid_t own_gid = (gid_t)setfsgid(root.user.gid);
    setfsuid(root.user.uid);
    /* Only another call tells whether that one worked. */
    int fd = setfsuid((uid_t)-1) != 0 ? open_beneath(root.directory, path, flags) : -1;
    setfsuid(0);
    setfsgid(own_gid);
    return fd;
}

int root_open_file(Root root, const char *path)
{
    /* Looked at first: merely opening a pipe would release its writer. */
    struct stat status;
    bool is_regular = root_stat(root, path, &status) && S_ISREG(status.st_mode);
    return is_regular ? open_in_root(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY) : -1;
}

int root_open_directory(Root root, const char *path)
{
    return open_in_root(root, path, O_RDONLY | O_DIRECTORY);
}

bool root_stat(Root root, const char *path, struct stat *status)
{
    if (root.is_ours && has_our_rights(root))
        return fstatat(root.directory, path, status, AT_NO_AUTOMOUNT) == 0;
    g_auto(Fd) fd = open_in_root(root, path, O_PATH);
    return fd >= 0 && fstat(fd, status) == 0;
}

bool root_statx(Root root, const char *path, struct statx *status)
{
    enum { WANTED = STATX_BASIC_STATS | STATX_BTIME };
    if (root.is_ours && has_our_rights(root))
        return statx(root.directory, path, AT_NO_AUTOMOUNT, WANTED, status) == 0;
    errno = EBADF; /* unless there is a root to look in */
    int fd = open_in_root(root, path, O_PATH);
    if (fd < 0)
        return false;
    bool found = statx(fd, "", AT_EMPTY_PATH, WANTED, status) == 0;
    close(fd);
    return found;
}

void root_real_path(Root root, const char *path, GString *real)
{
    g_auto(Fd) fd = open_in_root(root, path, O_PATH);
    g_autofree char *file = g_file_read_link(proc_numbered("/proc/self/fd", fd).path, nullptr);
    g_autofree char *top =
        g_file_read_link(proc_numbered("/proc/self/fd", root.directory).path, nullptr);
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

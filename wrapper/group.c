/* libcgroup addresses a group through one of its controllers. A v2 group often has none, and the
 * library would enable them in ancestors that are not ours; there we use the files directly. */
#include "wrapper/group.h"

#include <errno.h>
#include <fcntl.h>
#include <libcgroup.h>
#include <linux/sched.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/cgroups.h"
#include "collectors/kernel_text.h"

#define NAME_PREFIX "buildstat-"
constexpr int NAME_DIGITS = 12;

enum {
    GROUP_MODE = 0755,
    /* Another buildstat's sweep can take a new group before we have locked it. */
    CREATE_ATTEMPTS = 16,
    /* A process that is exiting cannot be moved, and a daemon may fork while we move it. After
     * 0.1 s the group is left to the next run's sweep. */
    REMOVE_ATTEMPTS = 50,
    REMOVE_PAUSE_US = 2000,
};

struct Group {
    char *directory;
    char *home;
    const char *name;       /* the end of `directory`, below the mount */
    const char *controller; /* by which libcgroup knows it, or null */
    bool home_is_parent;
    /* An flock on the directory says that its owner lives. Unlike a pid, that means the same in
     * every namespace and is never reused. */
    int lock;
};

typedef struct cgroup LibraryGroup;

static void library_group_free(LibraryGroup *handle)
{
    cgroup_free(&handle);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibraryGroup, library_group_free)

/* The library's own logger would write to the build's stdout. */
static void discard_log(void *, int, const char *, va_list)
{
}

static bool library_sees(const char *controller, const char *mount)
{
    static bool initialised;
    if (!initialised) {
        cgroup_set_logger(discard_log, CGROUP_LOG_ERROR, nullptr);
        initialised = cgroup_init() == 0;
    }
    g_autofree char *point = nullptr;
    return initialised && cgroup_get_subsys_mount_point(controller, &point) == 0 &&
           strcmp(point, mount) == 0;
}

static const char *library_controller(Hierarchy hierarchy, const char *mount, const char *parent)
{
    const char *controller = HIERARCHY_CONTROLLERS[hierarchy];
    if (hierarchy == HIERARCHY_UNIFIED)
        controller = cgroups_enables(parent, "memory") ? "memory" : nullptr;
    return controller != nullptr && library_sees(controller, mount) ? controller : nullptr;
}

static LibraryGroup *library_group(const Group *group)
{
    LibraryGroup *handle = cgroup_new_cgroup(group->name);
    cgroup_add_controller(handle, group->controller);
    return handle;
}

/* Turns the library's result into errno. */
static bool library_succeeded(int result)
{
    if (result != 0)
        errno = result == ECGOTHER ? cgroup_get_last_errno() : EACCES;
    return result == 0;
}

bool group_write(const char *directory, const char *name, const char *value)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = write(fd, value, strlen(value)) >= 0;
    close(fd);
    return written;
}

bool group_move(const char *directory, pid_t pid)
{
    g_autofree char *text = g_strdup_printf("%d", pid);
    return group_write(directory, "cgroup.procs", text);
}

static int open_locked(const char *directory)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) == 0 && access(directory, F_OK) == 0))
        return fd;
    close(fd);
    return -1;
}

static bool make_directory(const Group *group, Hierarchy hierarchy)
{
    if (hierarchy == HIERARCHY_UNIFIED || group->controller == nullptr)
        return mkdir(group->directory, GROUP_MODE) == 0;
    g_autoptr(LibraryGroup) handle = library_group(group);
    return library_succeeded(cgroup_create_cgroup(handle, true));
}

Group *group_create(Hierarchy hierarchy, const char *mount, const char *parent, const char *home,
                    GError **error)
{
    Group group = {.lock = -1, .home_is_parent = strcmp(home, parent) == 0};
    bool permitted = access(parent, W_OK) == 0;
    if (permitted)
        group.controller = library_controller(hierarchy, mount, parent);
    for (int attempt = 0; permitted && attempt < CREATE_ATTEMPTS; attempt++) {
        g_autofree char *directory = g_strdup_printf("%s/" NAME_PREFIX "%08x%04x", parent,
                                                     g_random_int(), g_random_int() & 0xffff);
        group.directory = directory;
        group.name = directory + strlen(mount);
        if (!make_directory(&group, hierarchy))
            break;
        /* Despite the umask: a build that changes user still reads its limits here. */
        chmod(directory, GROUP_MODE);
        group.lock = open_locked(directory);
        if (group.lock >= 0) {
            group.directory = g_steal_pointer(&directory);
            group.home = g_strdup(home);
            return g_memdup2(&group, sizeof group);
        }
        rmdir(directory);
    }
    fail_errno(error, "cannot make a cgroup in %s", parent);
    return nullptr;
}

const char *group_directory(const Group *group)
{
    return group->directory;
}

static bool set_value(const Group *group, const char *name, const char *value)
{
    if (group->controller == nullptr)
        return group_write(group->directory, name, value);
    g_autoptr(LibraryGroup) handle = library_group(group);
    /* The library ignores a failure to write a value unless it was set over an earlier one. */
    struct cgroup_controller *controller = cgroup_get_controller(handle, group->controller);
    return library_succeeded(cgroup_add_value_string(controller, name, value)) &&
           library_succeeded(cgroup_set_value_string(controller, name, value)) &&
           library_succeeded(cgroup_modify_cgroup(handle));
}

bool group_set(Group *group, const char *name, const char *value, GError **error)
{
    return set_value(group, name, value) ||
           fail_errno(error, "cannot set %s/%s to %s", group->directory, name, value);
}

bool group_copy(Group *group, const char *name, const char *source, GError **error)
{
    g_auto(GStrv) lines = cgroups_lines(source, name);
    for (char **line = lines; *line != nullptr; line++) {
        if (!group_set(group, name, *line, error))
            return false;
    }
    return true;
}

pid_t group_fork(const Group *group)
{
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = group->lock};
    return syscall(SYS_clone3, &arguments, sizeof arguments);
}

static bool attach(const Group *group, pid_t pid)
{
    if (group->controller == nullptr)
        return group_move(group->directory, pid);
    g_autoptr(LibraryGroup) handle = library_group(group);
    return library_succeeded(cgroup_attach_task_pid(handle, pid));
}

bool group_enter(const Group *group)
{
    return attach(group, 0);
}

bool group_attach(const Group *group, pid_t pid, GError **error)
{
    return attach(group, pid) ||
           fail_errno(error, "cannot move the build into %s", group->directory);
}

static bool is_group_name(const char *name)
{
    return g_str_has_prefix(name, NAME_PREFIX) &&
           strlen(name) == strlen(NAME_PREFIX) + NAME_DIGITS &&
           strspn(name + strlen(NAME_PREFIX), "0123456789abcdef") == NAME_DIGITS;
}

void group_sweep(const char *parent)
{
    g_autoptr(GDir) entries = g_dir_open(parent, 0, nullptr);
    for (const char *name; entries != nullptr && (name = g_dir_read_name(entries)) != nullptr;) {
        if (!is_group_name(name))
            continue;
        g_autofree char *directory = g_build_filename(parent, name, nullptr);
        int lock = open_locked(directory);
        if (lock < 0)
            continue;
        group_sweep(directory);
        /* The kernel refuses while an orphaned build runs here, which so keeps its limits. */
        rmdir(directory);
        close(lock);
    }
}

/* Returns whether another attempt could do better. */
static bool try_removal(const Group *group)
{
    g_auto(GStrv) members = cgroups_lines(group->directory, "cgroup.procs");
    if (group->controller != nullptr && group->home_is_parent) {
        g_autoptr(LibraryGroup) handle = library_group(group);
        cgroup_delete_cgroup(handle, true);
    } else {
        for (char **member = members; *member != nullptr; member++) {
            /* A process outside our PID namespace is listed as 0, which would move us. */
            if (kernel_number(*member) > 0)
                group_write(group->home, "cgroup.procs", *member);
        }
    }
    if (rmdir(group->directory) == 0 || errno != EBUSY)
        return false;
    group_sweep(group->directory);
    /* A cgroup that the build made for itself is not ours to remove, and keeps this one alive. */
    struct stat status;
    return members[0] != nullptr || (fstat(group->lock, &status) == 0 && status.st_nlink <= 2);
}

void group_free(Group *group)
{
    if (group == nullptr)
        return;
    for (int attempt = 0; attempt < REMOVE_ATTEMPTS && try_removal(group); attempt++)
        g_usleep(REMOVE_PAUSE_US);
    close(group->lock);
    g_free(group->directory);
    g_free(group->home);
    g_free(group);
}

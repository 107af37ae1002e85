/* libcgroup sets every limit, and creates, enters and removes v1 cgroups. On v2 we do those three
 * through the files, because libcgroup would enable controllers in ancestors that are not ours,
 * cannot enter a cgroup without controllers, and moves what is left only to the parent. */
#include "wrapper/own_cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <libcgroup.h>
#include <linux/sched.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interned.h"
#include "collectors/kernel_text.h"
#include "recording/model/usage.h"

#define NAME_PREFIX "buildstat-"
constexpr int NAME_DIGITS = 12;
constexpr mode_t CGROUP_MODE = 0755;
/* Another buildstat can take a new cgroup for a stale one before we have locked it. */
constexpr int CREATE_ATTEMPTS = 16;
/* A process that is exiting cannot be moved, and a daemon may fork while we move it. After 0.1 s
 * the cgroup is left for the next run to remove. */
constexpr int REMOVE_ATTEMPTS = 50;
constexpr int REMOVE_PAUSE_US = 2000;
/* The kernel's default period for a CPU quota, which a new cgroup has. */
constexpr int QUOTA_PERIOD_US = 100'000;

/* The library's own logger would write to the build's stdout. */
static void discard_log(void *, int, const char *, va_list)
{
}

/* libcgroup names a cgroup by a controller and a path below that controller's first mount. Null
 * where that is not our mount, or where libcgroup has given up at a mount that it cannot read.
 * The files then serve, as on v2. */
static struct cgroup *library_handle(Cgroup cgroup, const char *controller)
{
    static bool initialised;
    if (!initialised) {
        cgroup_set_logger(discard_log, CGROUP_LOG_ERROR, nullptr);
        initialised = cgroup_init() == 0;
    }
    g_autofree char *mount = nullptr;
    if (cgroup_get_subsys_mount_point(controller, &mount) != 0 || strcmp(mount, cgroup.mount) != 0)
        return nullptr;
    struct cgroup *handle = cgroup_new_cgroup(cgroup.directory + strlen(mount));
    cgroup_add_controller(handle, controller);
    return handle;
}

/* Turns the library's result into errno. */
static bool library_succeeded(int result)
{
    if (result != 0)
        errno = result == ECGOTHER ? cgroup_get_last_errno() : EACCES;
    return result == 0;
}

static int open_locked(const char *directory)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) == 0 && access(directory, F_OK) == 0))
        return fd;
    close(fd);
    return -1;
}

/* On v1, `caller` must be the directory of `parent`. */
static OwnCgroup *create_empty(Hierarchy hierarchy, Cgroup parent, const char *caller,
                               GError **error)
{
    /* libcgroup would not tell a read-only mount from a lack of permission. */
    bool possible = access(parent.directory, W_OK) == 0;
    for (int attempt = 0; possible && attempt < CREATE_ATTEMPTS; attempt++) {
        const char *directory = intern_printf("%s/" NAME_PREFIX "%08x%04x", parent.directory,
                                              g_random_int(), g_random_int() & 0xffff);
        OwnCgroup own = {.cgroup = {directory, parent.mount}, .caller = caller};
        if (hierarchy != HIERARCHY_UNIFIED)
            own.v1 = library_handle(own.cgroup, HIERARCHY_CONTROLLERS[hierarchy]);
        possible = own.v1 != nullptr ? library_succeeded(cgroup_create_cgroup(own.v1, true))
                                     : mkdir(directory, CGROUP_MODE) == 0;
        if (possible) {
            /* Despite the umask: a build that changes user still reads its limits here. */
            chmod(directory, CGROUP_MODE);
            own.lock = open_locked(directory);
            if (own.lock >= 0)
                return g_memdup2(&own, sizeof own);
            rmdir(directory);
        }
        cgroup_free(&own.v1);
    }
    fail_errno(error, "cannot make a cgroup in %s", parent.directory);
    return nullptr;
}

static bool write_value(Cgroup cgroup, const char *controller, const char *file, const char *value)
{
    struct cgroup *handle = library_handle(cgroup, controller);
    if (handle == nullptr)
        return kernel_write(cgroup.directory, file, value);
    struct cgroup_controller *values = cgroup_get_controller(handle, controller);
    bool written = library_succeeded(cgroup_add_value_string(values, file, value)) &&
                   library_succeeded(cgroup_modify_cgroup(handle));
    cgroup_free(&handle);
    return written;
}

/* Writes one line to a controller's file, such as "memory.max". */
static bool set_limit(const OwnCgroup *own, const char *file, const char *value, GError **error)
{
    g_autofree char *controller = g_strndup(file, strcspn(file, "."));
    if (!kernel_has(own->cgroup.directory, file))
        return fail(error, "%s gives its children no %s controller",
                    cgroups_parent(own->cgroup).directory, controller);
    return write_value(own->cgroup, controller, file, value) ||
           fail_errno(error, "cannot set %s/%s to %s", own->cgroup.directory, file, value);
}

/* Gives `own` those of the limits in `files` that the caller's cgroup sets. */
static bool inherit(const OwnCgroup *own, const char *const *files, GError **error)
{
    for (const char *const *file = files; *file != nullptr; file++) {
        if (limits_value(own->caller, *file) == UNKNOWN)
            continue;
        g_auto(GStrv) lines = cgroups_read_lines(own->caller, *file);
        for (char **line = lines; *line != nullptr; line++) {
            if (!set_limit(own, *file, *line, error))
                return false;
        }
    }
    return true;
}

static OwnCgroup *create(const Cgroup *cgroups, Hierarchy hierarchy, Cgroup parent,
                         const char *const *inherited, const RequestedLimits *requested,
                         GError **error)
{
    g_autoptr(OwnCgroup) own = create_empty(hierarchy, parent, cgroups[hierarchy].directory, error);
    if (own == nullptr || !inherit(own, inherited, error))
        return nullptr;
    bool v2 = hierarchy == HIERARCHY_UNIFIED;
    if (requested_memory_in(requested, cgroups, hierarchy) &&
        !set_limit(own, v2 ? "memory.max" : "memory.limit_in_bytes",
                   intern_printf("%" G_GINT64_FORMAT, requested->memory_bytes), error))
        return nullptr;
    long quota_us = lround(requested->cpus * QUOTA_PERIOD_US);
    /* On v2 the period is given too, since the caller's may have been inherited. */
    if (requested_quota_in(requested, cgroups, hierarchy) &&
        !set_limit(own, v2 ? "cpu.max" : "cpu.cfs_quota_us",
                   v2 ? intern_printf("%ld %d", quota_us, QUOTA_PERIOD_US)
                      : intern_printf("%ld", quota_us),
                   error))
        return nullptr;
    return g_steal_pointer(&own);
}

/* Go, Ninja and the JVM read these in their own cgroup only. A v2 cgroup that holds processes
 * cannot give its children the controllers that would show them. */
static bool v2_child_shows_limits(const char *caller, GError **error)
{
    static const char *const FILES[] = {"cpu.max", "memory.max"};
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        if (limits_value(caller, FILES[i]) != UNKNOWN)
            return fail(error, "a child cgroup would hide %s/%s from the build", caller, FILES[i]);
    }
    return true;
}

/* Before Linux 5.11, a parent could be set not to count or limit its children. */
static bool v1_child_keeps_limits(const char *caller, GError **error)
{
    return limits_value(caller, "memory.use_hierarchy") != 0 ||
           limits_memory_bytes(caller) == UNKNOWN ||
           fail(error, "a child of %s would escape its memory limit", caller);
}

OwnCgroup *own_cgroup_create_child(const Cgroup *cgroups, Hierarchy hierarchy,
                                   const RequestedLimits *requested, GError **error)
{
    /* These are for programs that read only their own cgroup, and exist only on v1. The order
     * matters: the limit on memory plus swap may never be the smaller. */
    static const char *const INHERITED[] = {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes",
                                            "memory.soft_limit_in_bytes", nullptr};
    const char *caller = cgroups[hierarchy].directory;
    if (caller == nullptr)
        fail(error, "no cgroup file system shows the caller's cgroup");
    else if (v2_child_shows_limits(caller, error) && v1_child_keeps_limits(caller, error))
        return create(cgroups, hierarchy, cgroups[hierarchy], INHERITED, requested, error);
    return nullptr;
}

OwnCgroup *own_cgroup_create_sibling(const Cgroup *cgroups, const RequestedLimits *requested,
                                     GError **error)
{
    static const char *const INHERITED[] = {
        "cpu.max",     "cpuset.cpus", "cpuset.mems", "memory.max", "memory.swap.max",
        "memory.high", "io.max",      "pids.max",    "cpu.weight", nullptr};
    Cgroup parent = cgroups_parent(cgroups[HIERARCHY_UNIFIED]);
    if (parent.directory != nullptr)
        return create(cgroups, HIERARCHY_UNIFIED, parent, INHERITED, requested, error);
    fail(error, "no cgroup above %s is visible", cgroups[HIERARCHY_UNIFIED].directory);
    return nullptr;
}

pid_t own_cgroup_fork(const OwnCgroup *own)
{
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = own->lock};
    return syscall(SYS_clone3, &arguments, sizeof arguments);
}

bool own_cgroup_attach(const OwnCgroup *own, pid_t pid, GError **error)
{
    const char *directory = own->cgroup.directory;
    g_auto(GStrv) members = cgroups_read_lines(directory, "cgroup.procs");
    if (members[0] != nullptr)
        return true;
    bool moved = own->v1 != nullptr ? library_succeeded(cgroup_attach_task_pid(own->v1, pid))
                                    : cgroups_move(directory, pid);
    return moved || fail_errno(error, "cannot move the build into %s", directory);
}

static bool is_our_name(const char *name)
{
    return g_str_has_prefix(name, NAME_PREFIX) &&
           strlen(name) == strlen(NAME_PREFIX) + NAME_DIGITS &&
           strspn(name + strlen(NAME_PREFIX), "0123456789abcdef") == NAME_DIGITS;
}

void own_cgroup_remove_stale(const char *parent)
{
    g_autoptr(GDir) entries = parent != nullptr ? g_dir_open(parent, 0, nullptr) : nullptr;
    for (const char *name; entries != nullptr && (name = g_dir_read_name(entries)) != nullptr;) {
        g_autofree char *directory = g_build_filename(parent, name, nullptr);
        int lock = is_our_name(name) ? open_locked(directory) : -1;
        if (lock < 0)
            continue;
        own_cgroup_remove_stale(directory);
        /* The kernel refuses while an orphaned build runs here, so that keeps its limits.
         * libcgroup would move it out, and its flag against that makes it delete nothing. */
        rmdir(directory);
        close(lock);
    }
}

/* Returns whether another attempt could do better. */
static bool try_removal(const OwnCgroup *own)
{
    const char *directory = own->cgroup.directory;
    g_auto(GStrv) members = cgroups_read_lines(directory, "cgroup.procs");
    if (own->v1 != nullptr) {
        cgroup_delete_cgroup(own->v1, true);
    } else {
        for (char **member = members; *member != nullptr; member++) {
            /* A process outside our PID namespace is listed as 0, which would move us. */
            if (kernel_number(*member) > 0)
                cgroups_move(own->caller, kernel_number(*member));
        }
    }
    if (rmdir(directory) == 0 || errno != EBUSY)
        return false;
    own_cgroup_remove_stale(directory);
    /* A cgroup that the build made for itself is not ours to remove, and keeps this one alive. */
    struct stat status;
    return members[0] != nullptr || (fstat(own->lock, &status) == 0 && status.st_nlink <= 2);
}

void own_cgroup_free(OwnCgroup *own)
{
    if (own == nullptr)
        return;
    for (int attempt = 0; attempt < REMOVE_ATTEMPTS && try_removal(own); attempt++)
        g_usleep(REMOVE_PAUSE_US);
    close(own->lock);
    cgroup_free(&own->v1);
    g_free(own);
}

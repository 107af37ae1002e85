#include "wrapper/systemd_scope.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interned.h"
#include "base/paths.h"
#include "collectors/kernel_text.h"
#include "collectors/limits.h"
#include "recording/model/usage.h"
#include "wrapper/children.h"

/* systemd answers in milliseconds; one that is stuck must not hold the build up for long. */
constexpr int TIMEOUT_S = 5;
constexpr int POLL_US = 500;

/* Fails if a cgroup from `start` up to, but without, `slice` limits CPU, memory or I/O. */
static bool check_unlimited(const char *start, const char *slice, GError **error)
{
    static const char *const FILES[] = {"cpu.max",         "cpuset.cpus", "memory.max",
                                        "memory.swap.max", "memory.high", "io.max"};
    for (Cgroup at = {start, slice}; at.directory != slice; at = cgroups_parent(at)) {
        for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
            if (limits_value(at.directory, FILES[i]) != UNKNOWN)
                return fail(error, "a systemd scope would not keep the limit in %s/%s",
                            at.directory, FILES[i]);
        }
    }
    return true;
}

/* The slice that will hold both the caller and the scope, so that its limits stay in force. */
static const char *common_slice(Cgroup caller)
{
    const char *wanted = geteuid() == 0 ? ".slice" : intern_printf("/user-%u.slice", geteuid());
    for (Cgroup at = caller; at.directory != nullptr; at = cgroups_parent(at)) {
        /* What lies beneath a user's manager is named by that manager, not by the system's. */
        if (g_str_has_suffix(at.directory, wanted) && strstr(at.directory, ".service/") == nullptr)
            return at.directory;
    }
    return nullptr;
}

/* The move must leave no limit behind, and add none. */
static bool check_same_limits(const char *caller, const char *slice, GError **error)
{
    if (slice == nullptr)
        return fail(error, "this is not a login under systemd");
    const char *applications = intern_printf("%s/user@%u.service/app.slice", slice, geteuid());
    return check_unlimited(caller, slice, error) &&
           (geteuid() == 0 || check_unlimited(applications, slice, error));
}

/* As Ubuntu and Debian set it up, systemd-oomd kills beneath a user's manager that stalls on
 * memory, and spares the login sessions. Marking the scope to be omitted would not do: the build's
 * stalls would still count, and another of the user's programs would be killed for them. */
static bool check_no_oomd(const char *mount, GError **error)
{
    return geteuid() == 0 || !kernel_has(mount, "system.slice/systemd-oomd.service") ||
           fail(error, "systemd-oomd could kill the build in a scope of the user's");
}

/* A sandbox may share systemd's bus. From another PID namespace our numbers would name other
 * processes, and with a read-only cgroupfs we could leave the caller but not use the scope. */
static bool check_not_sandboxed(const char *mount, GError **error)
{
    char first[32];
    bool hidden = !kernel_read("/proc/1", "comm", first, sizeof first);
    g_autofree char *self = g_file_read_link("/proc/self", nullptr);
    struct statvfs status;
    return (self != nullptr && kernel_number(self) == getpid() &&
            (hidden || strcmp(first, "systemd\n") == 0) && statvfs(mount, &status) == 0 &&
            !(status.f_flag & ST_RDONLY)) ||
           fail(error, "systemd cannot make a scope for a sandbox");
}

/* busctl comes with systemd, and unlike systemd-run it can place a process that already exists,
 * whose environment and descriptors so stay as they are. */
static bool request(const char *unit, pid_t pid, pid_t keeper, const char *caller, bool with_cpu,
                    const char *slice, GError **error)
{
    g_autofree char *quoted_slice = g_shell_quote(geteuid() == 0 ? path_name(slice) : "app.slice");
    /* To systemd, UNKNOWN as an unsigned number means "infinity". */
    uint64_t max_tasks = limits_value(caller, "pids.max");
    g_autofree char *command = g_strdup_printf(
        "busctl %s --timeout=%d --allow-interactive-authorization=no "
        "call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
        "org.freedesktop.systemd1.Manager StartTransientUnit 'ssa(sv)a(sa(sv))' %s fail 5 "
        "PIDs au 2 %d %d DelegateControllers as %s CollectMode s inactive-or-failed "
        "Slice s %s TasksMax t %" G_GUINT64_FORMAT " 0",
        geteuid() == 0 ? "--system" : "--user", TIMEOUT_S, unit, pid, keeper,
        with_cpu ? "2 memory cpu" : "1 memory", quoted_slice, max_tasks);
    g_autofree char *output = nullptr;
    g_autofree char *complaint = nullptr;
    int status;
    if (!g_spawn_command_line_sync(command, &output, &complaint, &status, error))
        return false;
    return status == 0 || fail(error, "systemd gave no scope: %s", g_strchomp(complaint));
}

/* The reply only says that the job is queued. Returns the scope's directory once `pid` is in it. */
static const char *await_arrival(const char *unit, pid_t pid, const char *mount)
{
    const char *process = intern_printf("/proc/%d", pid);
    int64_t deadline_us = g_get_monotonic_time() + TIMEOUT_S * G_USEC_PER_SEC;
    char membership[4096];
    while (kernel_read(process, "cgroup", membership, sizeof membership) &&
           g_get_monotonic_time() < deadline_us) {
        g_autofree char *path = cgroups_path(membership, HIERARCHY_UNIFIED);
        if (path != nullptr && g_str_has_suffix(path, unit))
            return intern_printf("%s%s", mount, path);
        g_usleep(POLL_US);
    }
    return nullptr;
}

/* A cgroup can give controllers to its children only while it holds no process itself. So both
 * processes go on into a child of the scope, to which `cgroup` is then set. */
static bool enter_child(const char *unit, pid_t pid, pid_t keeper, Cgroup *cgroup, bool with_cpu,
                        GError **error)
{
    const char *scope = await_arrival(unit, keeper, cgroup->mount);
    if (scope == nullptr || await_arrival(unit, pid, cgroup->mount) == nullptr)
        return fail(error, "systemd did not start the scope %s", unit);
    const char *child = intern_printf("%s/home", scope);
    if (mkdir(child, 0755) != 0 || !cgroups_move(child, keeper) || !cgroups_move(child, pid))
        return fail_errno(error, "cannot use the scope %s", scope);
    /* One at a time, since systemd may not have delegated them all. */
    kernel_write(scope, "cgroup.subtree_control", "+memory");
    if (with_cpu)
        kernel_write(scope, "cgroup.subtree_control", "+cpu");
    cgroup->directory = child;
    return true;
}

pid_t systemd_scope_enter(pid_t pid, Cgroup *cgroup, bool with_cpu, bool required, GError **error)
{
    const char *slice = common_slice(*cgroup);
    if (!check_same_limits(cgroup->directory, slice, error) ||
        !check_not_sandboxed(cgroup->mount, error) ||
        !(required || check_no_oomd(cgroup->mount, error)))
        return 0;
    const char *unit = intern_printf("buildstat-%d-%08x.scope", pid, g_random_int());
    pid_t keeper = child_idle(child_fork(), error);
    if (keeper > 0 && request(unit, pid, keeper, cgroup->directory, with_cpu, slice, error) &&
        enter_child(unit, pid, keeper, cgroup, with_cpu, error))
        return keeper;
    child_kill(keeper);
    return 0;
}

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
constexpr int SYSTEMD_TIMEOUT_S = 5;
constexpr int SYSTEMD_POLL_US = 500;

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
static bool request(const char *scope, pid_t pid, pid_t keeper, const char *caller, bool with_cpu,
                    GError **error)
{
    g_autofree char *slice = g_path_get_dirname(scope);
    g_autofree char *quoted_slice = g_shell_quote(path_name(slice));
    /* To systemd, UNKNOWN as an unsigned number means "infinity". */
    uint64_t max_tasks = limits_value(caller, "pids.max");
    g_autofree char *command = g_strdup_printf(
        "busctl %s --timeout=%d --allow-interactive-authorization=no "
        "call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
        "org.freedesktop.systemd1.Manager StartTransientUnit 'ssa(sv)a(sa(sv))' %s fail 5 "
        "PIDs au 2 %d %d DelegateControllers as %s CollectMode s inactive-or-failed "
        "Slice s %s TasksMax t %" G_GUINT64_FORMAT " 0",
        geteuid() == 0 ? "--system" : "--user", SYSTEMD_TIMEOUT_S, path_name(scope), pid, keeper,
        with_cpu ? "2 memory cpu" : "1 memory", quoted_slice, max_tasks);
    g_autofree char *output = nullptr;
    g_autofree char *complaint = nullptr;
    int status;
    if (!g_spawn_command_line_sync(command, &output, &complaint, &status, error))
        return false;
    return status == 0 || fail(error, "systemd gave no scope: %s", g_strchomp(complaint));
}

/* The reply only says that the request is queued. */
static bool await_both_processes(const char *scope, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + SYSTEMD_TIMEOUT_S * G_USEC_PER_SEC;
    for (; g_get_monotonic_time() < deadline_us; g_usleep(SYSTEMD_POLL_US)) {
        g_auto(GStrv) members = cgroups_read_lines(scope, "cgroup.procs");
        if (g_strv_length(members) >= 2)
            return true;
    }
    return fail(error, "systemd did not start the scope %s", path_name(scope));
}

/* A cgroup can give controllers to its children only while it holds no process itself. So both
 * processes go on into a child of the scope, to which `cgroup` is then set. */
static bool enter_child(const char *scope, pid_t pid, pid_t keeper, Cgroup *cgroup, bool with_cpu,
                        GError **error)
{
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
    const char *common = common_slice(*cgroup);
    if (common == nullptr) {
        fail(error, "this is not a login under systemd");
        return 0;
    }
    const char *slice =
        geteuid() == 0 ? common : intern_printf("%s/user@%u.service/app.slice", common, geteuid());
    /* The move must leave no limit behind, and add none. */
    if (!check_unlimited(cgroup->directory, common, error) ||
        !check_unlimited(slice, common, error) || !check_not_sandboxed(cgroup->mount, error) ||
        !(required || check_no_oomd(cgroup->mount, error)))
        return 0;
    const char *scope = intern_printf("%s/buildstat-%d-%08x.scope", slice, pid, g_random_int());
    pid_t keeper = child_idle(child_fork(), error);
    if (keeper > 0 && request(scope, pid, keeper, cgroup->directory, with_cpu, error) &&
        await_both_processes(scope, error) &&
        enter_child(scope, pid, keeper, cgroup, with_cpu, error))
        return keeper;
    child_kill(keeper);
    return 0;
}

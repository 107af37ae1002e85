#include "wrapper/scope.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/cgroups.h"
#include "collectors/kernel_text.h"
#include "collectors/limits.h"
#include "recording/model/usage.h"
#include "wrapper/group.h"

/* systemd answers in milliseconds; one that is stuck must not hold the build up for long. */
constexpr int PATIENCE_S = 5;
constexpr int POLL_US = 500;

struct Scope {
    char *directory;
    char *home;
    bool with_cpu;
    /* systemd removes a scope as soon as it is empty, which would take the build's final counts
     * with it. The keeper sleeps in it until its pipe closes, so also when we are killed. */
    pid_t keeper;
    int keeper_pipe;
};

/* Fails if a cgroup from `start` up to, but without, `slice` limits CPU, memory or I/O. */
static bool check_unlimited(const char *start, const char *slice, GError **error)
{
    static const char *const FILES[] = {"cpu.max",         "cpuset.cpus", "memory.max",
                                        "memory.swap.max", "memory.high", "io.max"};
    g_autofree char *directory = g_strdup(start);
    for (; strcmp(directory, slice) != 0; cgroups_ascend(directory, slice)) {
        for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
            if (limits_value(directory, FILES[i]) != UNKNOWN)
                return fail(error, "a systemd scope would not keep the limit in %s/%s", directory,
                            FILES[i]);
        }
    }
    return true;
}

/* The slice that will hold both the caller and the scope, so that its limits stay in force. */
static char *common_slice(const char *caller, const char *mount, GError **error)
{
    g_autofree char *wanted =
        geteuid() == 0 ? g_strdup(".slice") : g_strdup_printf("/user-%u.slice", geteuid());
    g_autofree char *slice = g_strdup(caller);
    /* What lies beneath a user's manager is named by that manager, not by the system's. */
    while (!g_str_has_suffix(slice, wanted) || strstr(slice, ".service/") != nullptr) {
        if (!cgroups_ascend(slice, mount)) {
            fail(error, "this is not a login under systemd");
            return nullptr;
        }
    }
    g_autofree char *manager = g_strdup_printf("%s/user@%u.service/app.slice", slice, geteuid());
    bool unlimited = check_unlimited(caller, slice, error) &&
                     (geteuid() == 0 || check_unlimited(manager, slice, error));
    return unlimited ? g_steal_pointer(&slice) : nullptr;
}

/* As Ubuntu and Debian set it up, systemd-oomd kills beneath a user's manager that stalls on
 * memory, and spares the login sessions. Marking the scope to be omitted would not do: the build's
 * stalls would still count, and another of the user's programs would be killed for them. */
static bool check_no_oomd(const char *mount, GError **error)
{
    g_autofree char *oomd = g_build_filename(mount, "system.slice/systemd-oomd.service", nullptr);
    return geteuid() == 0 || access(oomd, F_OK) != 0 ||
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

static bool start_keeper(Scope *scope, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot make a pipe");
    scope->keeper_pipe = ends[1];
    scope->keeper = fork();
    if (scope->keeper == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, nullptr);
        dup2(ends[0], STDIN_FILENO);
        closefrom(STDOUT_FILENO);
        char byte;
        _exit(read(STDIN_FILENO, &byte, 1) != 0);
    }
    close(ends[0]);
    return scope->keeper > 0 || fail_errno(error, "cannot fork");
}

/* busctl comes with systemd, and unlike systemd-run it can place a process that already exists,
 * whose environment and descriptors so stay as they are. */
static bool request(const Scope *scope, const char *unit, pid_t pid, const char *caller,
                    const char *slice, GError **error)
{
    g_autofree char *slice_name = g_path_get_basename(slice);
    g_autofree char *quoted_slice = g_shell_quote(geteuid() == 0 ? slice_name : "app.slice");
    /* To systemd, UNKNOWN as an unsigned number means "infinity". */
    uint64_t max_tasks = limits_value(caller, "pids.max");
    g_autofree char *command = g_strdup_printf(
        "busctl %s --timeout=%d --allow-interactive-authorization=no "
        "call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
        "org.freedesktop.systemd1.Manager StartTransientUnit 'ssa(sv)a(sa(sv))' %s fail 5 "
        "PIDs au 2 %d %d DelegateControllers as %s CollectMode s inactive-or-failed "
        "Slice s %s TasksMax t %" G_GUINT64_FORMAT " 0",
        geteuid() == 0 ? "--system" : "--user", PATIENCE_S, unit, pid, scope->keeper,
        scope->with_cpu ? "2 memory cpu" : "1 memory", quoted_slice, max_tasks);
    g_autofree char *output = nullptr;
    g_autofree char *complaint = nullptr;
    int status;
    if (!g_spawn_command_line_sync(command, &output, &complaint, &status, error))
        return false;
    return status == 0 || fail(error, "systemd gave no scope: %s", g_strchomp(complaint));
}

/* The reply only says that the job is queued. Returns the scope's directory once `pid` is in it. */
static char *await_arrival(const char *unit, pid_t pid, const char *mount)
{
    g_autofree char *process = g_strdup_printf("/proc/%d", pid);
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_S * G_USEC_PER_SEC;
    char membership[4096];
    while (kernel_read(process, "cgroup", membership, sizeof membership) &&
           g_get_monotonic_time() < deadline_us) {
        g_autofree char *path = cgroups_path(membership, HIERARCHY_UNIFIED);
        if (path != nullptr && g_str_has_suffix(path, unit))
            return g_build_filename(mount, path, nullptr);
        g_usleep(POLL_US);
    }
    return nullptr;
}

/* A cgroup can hand controllers to its children only while it holds no process itself. */
static bool furnish(Scope *scope, pid_t pid, GError **error)
{
    scope->home = g_build_filename(scope->directory, "home", nullptr);
    if (mkdir(scope->home, 0755) != 0 || !group_move(scope->home, scope->keeper) ||
        !group_move(scope->home, pid))
        return fail_errno(error, "cannot use the scope %s", scope->directory);
    /* One at a time, since systemd may not have delegated them all. */
    group_write(scope->directory, "cgroup.subtree_control", "+memory");
    if (scope->with_cpu)
        group_write(scope->directory, "cgroup.subtree_control", "+cpu");
    return true;
}

Scope *scope_create(pid_t pid, const char *caller, const char *mount, bool with_cpu, bool required,
                    GError **error)
{
    g_autofree char *slice = common_slice(caller, mount, error);
    if (slice == nullptr || !check_not_sandboxed(mount, error) ||
        !(required || check_no_oomd(mount, error)))
        return nullptr;
    g_autoptr(Scope) scope = g_new0(Scope, 1);
    *scope = (Scope){.with_cpu = with_cpu, .keeper_pipe = -1};
    g_autofree char *unit = g_strdup_printf("buildstat-%d-%08x.scope", pid, g_random_int());
    if (!start_keeper(scope, error) || !request(scope, unit, pid, caller, slice, error))
        return nullptr;
    g_autofree char *keeper_directory = await_arrival(unit, scope->keeper, mount);
    scope->directory = keeper_directory != nullptr ? await_arrival(unit, pid, mount) : nullptr;
    if (scope->directory == nullptr) {
        fail(error, "systemd did not start the scope %s", unit);
        return nullptr;
    }
    return furnish(scope, pid, error) ? g_steal_pointer(&scope) : nullptr;
}

const char *scope_directory(const Scope *scope)
{
    return scope->directory;
}

const char *scope_home(const Scope *scope)
{
    return scope->home;
}

void scope_free(Scope *scope)
{
    if (scope == nullptr)
        return;
    /* Should it have been reaped already, its pid is no longer ours to signal. */
    if (scope->keeper > 0 && waitpid(scope->keeper, nullptr, WNOHANG) == 0) {
        kill(scope->keeper, SIGKILL);
        waitpid(scope->keeper, nullptr, 0);
    }
    if (scope->keeper_pipe >= 0)
        close(scope->keeper_pipe);
    g_free(scope->directory);
    g_free(scope->home);
    g_free(scope);
}

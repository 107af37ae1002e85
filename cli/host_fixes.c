#include "cli/host_fixes.h"

#include <glib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "collectors/bpf/privilege.h"
#include "collectors/cgroups.h"
#include "collectors/limits.h"

/* The kernel's fixed inode number for the first PID namespace. */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU
/* Yama lets only root trace at this setting. At the next one, only a reboot helps. */
constexpr int YAMA_ADMIN_ONLY = 2;

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static const char *sudo(void)
{
    return geteuid() == 0 ? "" : "sudo ";
}

bool host_is_container(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != INITIAL_PID_NAMESPACE;
}

char *repair_bpf(void)
{
    g_autofree char *helper = bpf_helper_path();
    g_autofree char *quoted = g_shell_quote(helper);
    if (!exists("/sys/kernel/btf/vmlinux"))
        return nullptr;
    if (geteuid() != 0 && exists(helper) &&
        getxattr(helper, "security.capability", nullptr, 0) <= 0)
        return g_strdup_printf("sudo setcap cap_bpf,cap_perfmon+ep %s", quoted);
    return host_is_container() ? g_strdup("docker run --cap-add BPF --cap-add PERFMON ...")
                               : nullptr;
}

char *repair_ptrace(void)
{
    if (limits_value("/proc/sys/kernel/yama", "ptrace_scope") == YAMA_ADMIN_ONLY)
        return g_strdup_printf("%ssysctl kernel.yama.ptrace_scope=1", sudo());
    return host_is_container() ? g_strdup("docker run --cap-add SYS_PTRACE ...") : nullptr;
}

/* Gives the user a cgroup in `parent`, and moves the shell that runs the command into it. For its
 * children to have v2 controllers, the shell must sit one level further down. */
static char *delegate(const char *parent, bool with_controllers)
{
    if (parent == nullptr || geteuid() == 0 || host_is_container())
        return nullptr;
    g_autofree char *directory = g_strdup_printf("%s/uid-%u", parent, geteuid());
    g_autofree char *quoted = g_shell_quote(directory);
    const char *enable = "for d in .. .; do echo +cpu +memory >$d/cgroup.subtree_control; done; ";
    return g_strdup_printf("sudo sh -ec 'mkdir -p \"$0/shell\"; cd \"$0\"; %schown -R %u .; "
                           "echo $1 >shell/cgroup.procs' %s $$",
                           with_controllers ? enable : "", geteuid(), quoted);
}

/* With `limiting`, the cgroup must also be able to limit the resource. */
static char *delegate_for(Hierarchy resource, bool limiting)
{
    Cgroup cgroups[HIERARCHY_COUNT];
    cgroups_find(cgroups);
    Cgroup caller = cgroups_governing(cgroups, resource);
    /* A shell that left a limited cgroup would escape its limits; beneath it, it would not see
     * them. */
    if (caller.directory == nullptr || limits_memory_bytes(caller.directory) >= 0 ||
        limits_quota_millicpus(caller.directory) >= 0)
        return nullptr;
    if (limiting && cgroups[resource].directory == nullptr)
        return delegate(cgroups_parent(caller).directory ?: caller.directory, true);
    return delegate(caller.directory, false);
}

char *repair_cgroup(void)
{
    return delegate_for(HIERARCHY_MEMORY, false);
}

char *repair_limit(Hierarchy resource)
{
    return delegate_for(resource, true);
}

/* The distributions that build pressure in but leave it off are those that have grubby. */
char *repair_pressure(void)
{
    g_autofree char *grubby = g_find_program_in_path("grubby");
    if (grubby == nullptr && !exists("/usr/sbin/grubby"))
        return nullptr;
    return g_strdup_printf("%sgrubby --update-kernel=ALL --args=psi=1  # then reboot", sudo());
}

char *repair_paging(void)
{
    if (!exists("/run/systemd/system") || !exists("/sys/fs/cgroup/cgroup.controllers"))
        return nullptr;
    return g_strdup_printf("systemd-run %s--scope buildstat -- ...",
                           geteuid() == 0 ? "" : "--user ");
}

char *repair_io_wait(void)
{
    if (!exists("/proc/sys/kernel/task_delayacct"))
        return nullptr;
    return g_strdup_printf("%ssysctl kernel.task_delayacct=1%s", sudo(),
                           host_is_container() ? "  # on the host" : "");
}

#include "cli/host_fixes.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/interned.h"
#include "collectors/bpf/privilege.h"
#include "collectors/limits.h"

/* The kernel's fixed inode number for the first PID namespace. */
constexpr ino_t INITIAL_PID_NAMESPACE = 0xEFFFFFFC;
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

const char *host_fix_bpf(void)
{
    g_autofree char *helper = bpf_helper_path();
    g_autofree char *quoted = g_shell_quote(helper);
    if (!exists("/sys/kernel/btf/vmlinux"))
        return nullptr;
    if (geteuid() != 0 && exists(helper) &&
        getxattr(helper, "security.capability", nullptr, 0) <= 0)
        return intern_printf("sudo setcap cap_bpf,cap_perfmon+ep %s", quoted);
    return host_is_container() ? "docker run --cap-add BPF --cap-add PERFMON ..." : nullptr;
}

const char *host_fix_ptrace(void)
{
    if (limits_value("/proc/sys/kernel/yama", "ptrace_scope") == YAMA_ADMIN_ONLY)
        return intern_printf("%ssysctl kernel.yama.ptrace_scope=1", sudo());
    return host_is_container() ? "docker run --cap-add SYS_PTRACE ..." : nullptr;
}

/* Gives the user a cgroup, and moves the shell that runs the command into it. For its children to
 * have v2 controllers, it must lie beside the caller's, with the shell one level further down. */
const char *host_fix_cgroup(Hierarchy resource, bool limiting)
{
    Cgroup cgroups[HIERARCHY_COUNT];
    cgroups_find(cgroups);
    Cgroup caller = cgroups_governing(cgroups, resource);
    const char *parent = caller.directory, *enable = "";
    if (parent == nullptr || geteuid() == 0 || host_is_container())
        return nullptr;
    /* A shell that left a limited cgroup would escape its limits; beneath it, it would not see
     * them. */
    if (limits_memory_bytes(parent) >= 0 || limits_quota_millicpus(parent) >= 0)
        return nullptr;
    if (limiting && cgroups[resource].directory == nullptr) {
        parent = cgroups_parent(caller).directory ?: parent;
        enable = "for d in .. .; do echo +cpu +memory >$d/cgroup.subtree_control; done; ";
    }
    g_autofree char *quoted = g_shell_quote(intern_printf("%s/uid-%u", parent, geteuid()));
    return intern_printf("sudo sh -ec 'mkdir -p \"$0/shell\"; cd \"$0\"; %schown -R %u .; "
                         "echo $1 >shell/cgroup.procs' %s $$",
                         enable, geteuid(), quoted);
}

/* The distributions that build pressure in but leave it off are those that have grubby. */
const char *host_fix_pressure(void)
{
    g_autofree char *grubby = g_find_program_in_path("grubby");
    if (grubby == nullptr && !exists("/usr/sbin/grubby"))
        return nullptr;
    return intern_printf("%sgrubby --update-kernel=ALL --args=psi=1  # then reboot", sudo());
}

const char *host_fix_paging(void)
{
    if (!exists("/run/systemd/system") || !exists("/sys/fs/cgroup/cgroup.controllers"))
        return nullptr;
    return intern_printf("systemd-run %s--scope buildstat -- ...", geteuid() == 0 ? "" : "--user ");
}

const char *host_fix_io_wait(void)
{
    if (!exists("/proc/sys/kernel/task_delayacct"))
        return nullptr;
    return intern_printf("%ssysctl kernel.task_delayacct=1%s", sudo(),
                         host_is_container() ? "  # on the host" : "");
}

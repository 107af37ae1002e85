#include "collectors/bpf/privilege.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "collectors/bpf/handover.h"
#include "collectors/capabilities.h"
#include "recording/error.h"

char *bpf_helper_path(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ?: "/");
    return g_build_filename(folder, "buildstat-bpf", NULL);
}

static bool ask_helper(Programs *programs, GError **error)
{
    g_autofree char *helper = bpf_helper_path();
    if (getxattr(helper, "security.capability", NULL, 0) <= 0)
        return fail(error, "the helper %s %s", helper,
                    errno == ENOENT ? "is not installed" : "has not been given its capabilities");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot talk to %s", helper);
    /* The loop that waits for the build reaps it. */
    bool started = g_spawn_async_with_fds(NULL, (char *[]){helper, NULL}, (char *[]){NULL},
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                                          NULL, NULL, NULL, ends[1], -1, -1, error);
    close(ends[1]);
    bool answered = started && (handover_receive(ends[0], programs) ||
                                fail(error, "%s gave no answer", helper));
    close(ends[0]);
    return answered;
}

bool obtain_programs(Programs *programs, GError **error)
{
    if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
        return fail(error, "this kernel has no BTF");
    if (has_capability(CAP_SYS_ADMIN) || (has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
        *programs = programs_attach(getpid(), getuid());
    else if (!ask_helper(programs, error))
        return false;
    errno = programs->error_number;
    return errno == 0 || fail_errno(error, "cannot %s", programs->failed_step);
}

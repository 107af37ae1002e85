/* buildstat-bpf PID [--no-files]: the only part of buildstat that may hold capabilities. It reads
 * no user's file. It attaches the programs for one process that its parent may watch, hands them
 * back over the socket that is its standard input, and exits. */
#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/bpf/capture.h"
#include "collectors/bpf/handover.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/pid_namespace.h"

static bool use_capabilities(bool use)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};
    if (syscall(SYS_capget, &header, data) != 0)
        return false;
    for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
        data[i].effective = use ? data[i].permitted : 0;
    return syscall(SYS_capset, &header, data) == 0;
}

/* `name` is its number in /proc. It must be a child or a sibling of our parent, of the same user
 * and PID namespace, and open to that user's inspection. */
static bool permit_target(const char *name, Target *target)
{
    /* Taken first: a process that is older than this, and still has the pid when it execs, is the
     * one that we are about to inspect. */
    target->started_before_ns = clock_now_ns();
    int64_t pid = kernel_number(name);
    if (pid <= 0 || geteuid() != getuid() || !use_capabilities(false))
        return false;
    TaskIdentity self = task_identity(0), caller = task_identity(self.parent);
    TaskIdentity wanted = task_identity(pid);
    bool is_child_or_sibling = self.parent > 0 && wanted.parent > 0 &&
                               (wanted.parent == self.parent || wanted.parent == caller.parent);
    target->pid = wanted.levels > 0 ? wanted.pids[wanted.levels - 1] : 0;
    return use_capabilities(true) && is_child_or_sibling && wanted.uid == getuid() &&
           target->pid > 0 && wanted.namespace != 0 && wanted.namespace == self.namespace;
}

int main(int argc, char **argv)
{
    clearenv(); /* libbpf takes settings from it */

    /* An orphan's parent is init, whose children are other people's. So the parent must also be
     * the one who made the socket, and the same user. */
    struct ucred caller;
    socklen_t size = sizeof caller;
    bool without_files = argc == 3 && strcmp(argv[2], HELPER_NO_FILES) == 0;
    if (argc != 2 + without_files ||
        getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &caller, &size) != 0 || caller.pid == 0 ||
        caller.pid != getppid() || caller.uid != getuid()) {
        fputs("buildstat-bpf is started by buildstat. To let it load eBPF programs, run:\n"
              "  sudo setcap cap_bpf,cap_perfmon+ep /path/to/buildstat-bpf\n",
              stderr);
        return 2;
    }
    Target target = {.wants_files = !without_files};
    Programs programs = permit_target(argv[1], &target)
                            ? programs_attach(target, true)
                            : programs_failed(EPERM, "follow a process that is not a readable "
                                                     "child or sibling of the same user");
    /* Had the parent died meanwhile, its pid might have been reused in time to pass for it. */
    return getppid() == caller.pid && handover_send(STDIN_FILENO, &programs) ? 0 : 1;
}

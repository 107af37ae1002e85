/* buildstat-bpf PID: the only part of buildstat that may hold capabilities. It reads no user's
 * file. It attaches the programs for one process that its parent may watch, hands them back over
 * the socket that is its standard input, and exits. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collectors/bpf/handover.h"
#include "collectors/bpf/target.h"

int main(int argc, char **argv)
{
    clearenv(); /* libbpf takes settings from it */

    /* An orphan's parent is init, whose children are other people's. So the parent must also be
     * the one who made the socket, and the same user. */
    struct ucred caller;
    socklen_t size = sizeof caller;
    if (argc != 2 || getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &caller, &size) != 0 ||
        caller.pid == 0 || caller.pid != getppid() || caller.uid != getuid()) {
        fputs("buildstat-bpf is started by buildstat. To let it load eBPF programs, run:\n"
              "  sudo setcap cap_bpf,cap_perfmon+ep /path/to/buildstat-bpf\n",
              stderr);
        return 2;
    }
    Target target;
    Programs programs = target_permit(argv[1], &target)
                            ? programs_attach(target, true)
                            : programs_failed(EPERM, "follow a process that is not a readable "
                                                     "child or sibling of the same user");
    /* Had the parent died meanwhile, its pid might have been reused in time to pass for it. */
    return getppid() == caller.pid && handover_send(STDIN_FILENO, &programs) ? 0 : 1;
}

/* buildstat-bpf: the only part of buildstat that may hold capabilities. It takes no arguments and
 * reads no user's file. It attaches the programs for its parent's descendants, hands them back
 * over the socket that is its standard input, and exits. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collectors/bpf/handover.h"

int main(void)
{
    clearenv(); /* libbpf takes settings from it */

    /* An orphan's parent is init, whose descendants are everybody. So the parent must also be
     * the one who made the socket, and the same user. */
    struct ucred caller;
    socklen_t size = sizeof caller;
    if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &caller, &size) != 0 || caller.pid == 0 ||
        caller.pid != getppid() || caller.uid != getuid()) {
        fputs("buildstat-bpf is started by buildstat. To let it load eBPF programs, run:\n"
              "  sudo setcap cap_bpf,cap_perfmon+ep /path/to/buildstat-bpf\n",
              stderr);
        return 2;
    }
    Programs programs = programs_attach(caller.pid, caller.uid);
    /* Had the parent died meanwhile, its pid might have been reused in time to pass for it. */
    return getppid() == caller.pid && handover_send(STDIN_FILENO, &programs) ? 0 : 1;
}

#include "wrapper/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "recording/error.h"

/* If the socket closes first, buildstat has given up or died, and nothing may run. */
static G_NORETURN void exec_when_released(int socket, char *const *argv, const sigset_t *mask)
{
    char go;
    if (read(socket, &go, sizeof go) == sizeof go) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(argv[0], argv);
        int cause = errno;
        send(socket, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

/* A descriptor that the caller closed must not be reused by a file that we then print to. */
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

/* The other end of a pipe must see it close when the build closes it. */
static void let_go_of(int fd)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, fd);
        close(null);
    }
}

bool launch_fork(Launch *launch, char *const *argv, Placement *placement, GError **error)
{
    fill_standard_descriptors();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start the build");

    sigset_t all, callers;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &callers);
    /* With SIGCHLD ignored, the kernel would discard the command's exit status. */
    struct sigaction callers_action;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &callers_action);

    *launch = (Launch){.pid = placement_fork(placement), .socket = ends[0]};
    if (launch->pid == 0) {
        close(ends[0]);
        sigaction(SIGCHLD, &callers_action, NULL);
        exec_when_released(ends[1], argv, &callers);
    }
    if (launch->pid < 0)
        return fail_errno(error, "cannot start the build");
    close(ends[1]);
    let_go_of(STDIN_FILENO);
    let_go_of(STDOUT_FILENO);
    return true;
}

int launch_release(Launch *launch)
{
    int cause = 0;
    send(launch->socket, "", 1, MSG_NOSIGNAL);
    while (read(launch->socket, &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    close(launch->socket);
    return cause;
}

void launch_abort(Launch *launch)
{
    kill(launch->pid, SIGKILL);
    close(launch->socket);
}

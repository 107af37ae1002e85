#include "wrapper/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/proc/files.h"
#include "wrapper/own_rlimits.h"

static sigset_t callers_mask;
static struct sigaction callers_child_action;

/* A standard descriptor that is closed must not be reused by a file that we then print to. */
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

bool launch_prepare(GError **error)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &callers_mask);
    /* With SIGCHLD ignored, the kernel would discard the command's exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &callers_child_action);
    fill_standard_descriptors();
    return own_rlimits_raise(error);
}

int launch_in_place(char *const *argv)
{
    own_rlimits_restore();
    sigaction(SIGCHLD, &callers_child_action, nullptr);
    sigprocmask(SIG_SETMASK, &callers_mask, nullptr);
    execvp(argv[0], argv);
    return errno;
}

/* If the socket closes first, buildstat has given up or died, and nothing may run. */
[[noreturn]] static void exec_when_released(const Child *self, char *const *argv)
{
    /* Yama admits only an ancestor as a tracer, and the recorder is our sibling. This admits our
     * parent's descendants, until the recorder has had its chance. */
    prctl(PR_SET_PTRACER, getppid());
    char go = 0;
    child_send(self, &go, sizeof go);
    if (child_receive(self, &go, sizeof go)) {
        prctl(PR_SET_PTRACER, 0);
        int cause = launch_in_place(argv);
        child_send(self, &cause, sizeof cause);
    }
    _exit(EXIT_FAILURE);
}

bool launch_fork(Child *command, char *const *argv, Placement *placement, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start the build");
    *command = (Child){.pid = placement_fork(placement), .socket = ends[0]};
    if (command->pid == 0) {
        close(ends[0]);
        exec_when_released(&(Child){.socket = ends[1]}, argv);
    }
    if (command->pid < 0)
        return fail_errno(error, "cannot start a process");
    close(ends[1]);
    child_receive(command, &(char){}, 1); /* until it may be traced */
    return true;
}

void launch_release(const Child *command)
{
    launch_close_inherited();
    child_send(command, "", 1);
}

int launch_result(const Child *command)
{
    int cause = 0;
    child_receive(command, &cause, sizeof cause);
    close(command->socket);
    return cause;
}

/* A lock that the caller took with fcntl is now ours, and would end with any close of the file. */
static bool is_locked_by_us(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid == getpid();
}

/* They are known by staying open on exec, unlike all that buildstat has opened. */
void launch_close_inherited(void)
{
    g_autoptr(GArray) fds = proc_list("/proc/self/fd");
    for (guint i = 0; i < fds->len; i++) {
        int fd = (int)g_array_index(fds, int64_t, i);
        if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && !is_locked_by_us(fd))
            close(fd);
    }
    fill_standard_descriptors();
}

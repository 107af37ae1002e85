#include "wrapper/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/kernel_text.h"
#include "wrapper/children.h"
#include "wrapper/own_rlimits.h"

static sigset_t callers_mask;
static struct sigaction callers_child_action;

/* A descriptor that the caller closed must not be reused by a file that we then print to. */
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
[[noreturn]] static void exec_when_released(int socket, char *const *argv)
{
    /* Yama admits only an ancestor as a tracer, and the recorder is our sibling. This admits our
     * parent's descendants, until the recorder has had its chance. */
    prctl(PR_SET_PTRACER, getppid());
    char go = 0;
    send(socket, &go, sizeof go, MSG_NOSIGNAL);
    if (read(socket, &go, sizeof go) == sizeof go) {
        prctl(PR_SET_PTRACER, 0);
        int cause = launch_in_place(argv);
        send(socket, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

/* A lock that the caller took with fcntl is now ours, and would end with any close of the file. */
static bool is_locked_by_us(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid == getpid();
}

/* So far, all that buildstat has opened closes on exec. */
static GArray *list_inherited_descriptors(void)
{
    GArray *fds = g_array_new(false, false, sizeof(int));
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, nullptr);
    for (const char *name; listing != nullptr && (name = g_dir_read_name(listing)) != nullptr;) {
        int fd = (int)kernel_number(name);
        if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && !is_locked_by_us(fd))
            g_array_append_val(fds, fd);
    }
    return fds;
}

bool launch_fork(Launch *launch, char *const *argv, Placement *placement, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start the build");
    g_autoptr(GArray) inherited = list_inherited_descriptors();
    *launch = (Launch){.pid = placement_fork(placement), .socket = ends[0]};
    if (launch->pid == 0) {
        close(ends[0]);
        exec_when_released(ends[1], argv);
    }
    if (launch->pid < 0)
        return fail_errno(error, "cannot start a process");
    close(ends[1]);
    (void)!read(launch->socket, &(char){}, 1); /* until it may be traced */
    launch->inherited_fds = g_steal_pointer(&inherited);
    return true;
}

/* A pipe must close, and a lock be released, when the build closes it. */
static void let_go_of(const GArray *fds)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (guint i = 0; i < fds->len; i++) {
        int fd = g_array_index(fds, int, i);
        if (fd > STDERR_FILENO)
            close(fd);
        else
            dup2(null, fd);
    }
    close(null);
}

void launch_disown(Launch *launch)
{
    let_go_of(launch->inherited_fds);
    close(launch->socket);
}

void launch_release(Launch *launch)
{
    let_go_of(launch->inherited_fds);
    g_array_unref(launch->inherited_fds);
    send(launch->socket, "", 1, MSG_NOSIGNAL);
}

int launch_result(Launch *launch)
{
    int cause = 0;
    while (read(launch->socket, &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    close(launch->socket);
    return cause;
}

void launch_abort(Launch *launch)
{
    child_kill(launch->pid);
    close(launch->socket);
    g_array_unref(launch->inherited_fds);
}

#include "wrapper/children.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

pid_t child_fork(void)
{
    pid_t parent = getpid(), pid = fork();
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    return 0;
}

bool child_start(Child *child, GError **error)
{
    int ends[2];
    *child = (Child){.pid = -1, .socket = -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        child->pid = child_fork();
        child->socket = ends[child->pid == 0];
        close(ends[child->pid != 0]);
    }
    return child->pid >= 0 || fail_errno(error, "cannot start a process");
}

void child_stop(const Child *child)
{
    child_kill(child->pid);
    close(child->socket);
}

bool child_send(const Child *child, const void *message, size_t size)
{
    return send(child->socket, message, size, MSG_NOSIGNAL) > 0;
}

bool child_receive(const Child *child, void *message, size_t size)
{
    /* A peer that died with messages unread is reported once, ahead of those that it sent. */
    ssize_t length;
    while ((length = recv(child->socket, message, size, 0)) < 0 &&
           (errno == EINTR || errno == ECONNRESET))
        continue;
    return length > 0;
}

pid_t child_idle(pid_t pid, GError **error)
{
    if (pid < 0)
        fail_errno(error, "cannot start a process");
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* It must keep no pipe open, nor the socket that holds the build back. */
    closefrom(0);
    for (;;)
        pause();
}

void child_changed(Child *child, int wait_status)
{
    if (WIFSTOPPED(wait_status))
        kill(child->pid, SIGCONT);
    else if (!WIFCONTINUED(wait_status))
        *child = (Child){child->pid, child->socket, true, wait_status};
}

void child_await(Child *child, sigset_t signals)
{
    sigaddset(&signals, SIGCHLD);
    while (!child->ended) {
        int status = 0;
        if (waitpid(child->pid, &status, WNOHANG | WUNTRACED) != 0) {
            child_changed(child, status);
            continue;
        }
        int signal = sigwaitinfo(&signals, nullptr);
        if (signal > 0 && signal != SIGCHLD)
            kill(child->pid, signal);
    }
}

void child_kill(pid_t pid)
{
    if (pid > 0 && waitpid(pid, nullptr, WNOHANG) == 0) {
        kill(pid, SIGKILL);
        waitpid(pid, nullptr, 0);
    }
}

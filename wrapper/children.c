#include "wrapper/children.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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
        *child = (Child){child->pid, true, wait_status};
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

/* Takes a child for ended as soon as its pidfd is readable, and says so in tokio's words. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int, char **argv)
{
    int epoll = epoll_create1(0);
    for (long i = strtol(argv[1], nullptr, 10); i > 0; i--) {
        pid_t child = fork();
        if (child == 0) {
            execvp(argv[2], argv + 2);
            _exit(127);
        }
        struct epoll_event event = {.events = EPOLLIN};
        int pidfd = pidfd_open(child, 0);
        if (epoll_ctl(epoll, EPOLL_CTL_ADD, pidfd, &event) != 0)
            return 2;
        while (epoll_wait(epoll, &event, 1, -1) != 1)
            continue;
        if (waitpid(child, nullptr, WNOHANG) != child) {
            fputs("pidfd is ready to read, but the child has not exited\n", stderr);
            return 1;
        }
        close(pidfd);
    }
    return 0;
}

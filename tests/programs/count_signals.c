/* Prints its pid, then the number of each signal that it gets, until the last real-time one. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (int signal; (signal = sigwaitinfo(&all, nullptr)) != SIGRTMAX;) {
        if (signal > 0)
            dprintf(STDOUT_FILENO, "%d\n", signal);
    }
    return 0;
}

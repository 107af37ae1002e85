/* doze SIGNAL default|ignore|handle: sits in epoll_wait, in two threads, while a child sends it
 * SIGNAL over and over. Prints how the waits ended. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { TIMEOUT_MS = 100, PERIOD_US = 10000, GIVE_UP_AFTER = 1000 };

static void notice(int)
{
}

static void *doze(void *timeout_ms)
{
    struct epoll_event event;
    int result = epoll_wait(epoll_create1(0), &event, 1, *(int *)timeout_ms);
    puts(result == 0 ? "timed out" : strerror(errno));
    return nullptr;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int number = (int)strtol(argv[1], nullptr, 10), timeout_ms = TIMEOUT_MS;
    signal(number, *argv[2] == 'd' ? SIG_DFL : *argv[2] == 'i' ? SIG_IGN : notice);
    pid_t sleeper = getpid(), sender = fork();
    if (sender == 0) {
        for (int i = 0; i < GIVE_UP_AFTER && kill(sleeper, number) == 0; i++)
            usleep(PERIOD_US);
        return kill(sleeper, SIGKILL);
    }
    /* The other thread takes no signal, but SIGCONT wakes every thread that is traced. */
    pthread_t other;
    pthread_attr_t attributes;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_create(&other, &attributes, doze, &(int){TIMEOUT_MS});
    if (*argv[2] == 'h')
        timeout_ms = -1;
    doze(&timeout_ms);
    pthread_join(other, nullptr);
    return kill(sender, SIGKILL);
}

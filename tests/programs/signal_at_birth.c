/* signal_at_birth processes|threads COUNT: starts that many, each of which takes a signal before it
 * does anything else. Prints how many of the signals arrived. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int *arrived;

static void count(int)
{
    ++*arrived;
}

static void *take_signal(void *unused)
{
    raise(SIGUSR1);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    arrived =
        mmap(nullptr, sizeof *arrived, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    signal(SIGUSR1, count);
    for (long left = strtol(argv[2], nullptr, 10); left > 0; left--) {
        pthread_t thread;
        if (*argv[1] == 't' && pthread_create(&thread, nullptr, take_signal, nullptr) == 0)
            pthread_join(thread, nullptr);
        else if (*argv[1] == 'p' && fork() == 0)
            _exit(take_signal(nullptr) != nullptr);
    }
    while (wait(nullptr) > 0)
        continue;
    return printf("%d\n", *arrived) < 0;
}

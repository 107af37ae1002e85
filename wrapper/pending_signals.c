#include "wrapper/pending_signals.h"

#include <stddef.h>

const int STOP_SIGNALS[] = {SIGTSTP, SIGTTIN, SIGTTOU, 0};

sigset_t signal_set(const int *signals)
{
    sigset_t set;
    sigemptyset(&set);
    for (; *signals != 0; signals++)
        sigaddset(&set, *signals);
    return set;
}

void discard_pending(const sigset_t *signals)
{
    while (sigtimedwait(signals, nullptr, &(struct timespec){}) > 0)
        continue;
}

int pending_stop(void)
{
    sigset_t pending;
    sigpending(&pending);
    const int *stop = STOP_SIGNALS;
    while (*stop != 0 && !sigismember(&pending, *stop))
        stop++;
    return *stop;
}

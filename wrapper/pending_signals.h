/* buildstat blocks every signal, and looks at those that are pending. Lists end with 0. */
#pragma once

#include <signal.h>

/* Those by which job control asks a process to stop. */
extern const int STOP_SIGNALS[];

sigset_t signal_set(const int *signals);
void discard_pending(const sigset_t *signals);
/* The one of STOP_SIGNALS that is pending, or 0. */
int pending_stop(void);

/* A tracee is woken even by a signal that it ignores, which cuts a long write or read short. This
 * has it transfer the rest, and then return the whole count, as it would have untraced. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Those that are being finished, by thread id. */
typedef GHashTable Transfers;

Transfers *transfers_new(void);

/* At a signal stop: starts on the rest of a transfer that the signal should not have ended. */
void transfer_continue(Transfers *transfers, pid_t tid);
/* While this holds, the task must be resumed so that it stops at its calls. */
bool transfer_is_open(Transfers *transfers, pid_t tid);
/* At each of the task's events, and with `last` before it is detached: unless the transfer is just
 * going on, makes it return all that has been done. */
void transfer_settle(Transfers *transfers, pid_t tid, bool last);

/* Whether the task sleeps in a call that making it stop could cut short. */
bool sleeps_in_transfer(pid_t tid);

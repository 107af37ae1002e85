/* A tracee is woken even by a signal that it ignores. That would fail a wait such as epoll_wait
 * with EINTR, or cut a long write or read short. These make such calls end as they would untraced.
 */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* At a signal stop: makes an interrupted call start again, unless a handler runs. */
void restart_interrupted_call(pid_t tid, bool stops_at_calls);

/* The transfers that are being finished, by thread id. Its values are freed with g_free. */
typedef GHashTable Transfers;

/* At a signal stop: starts on the rest of a transfer that the signal should not have ended. */
void transfer_continue(Transfers *transfers, pid_t tid);
/* While this holds, the task must be resumed so that it stops at its calls. */
bool transfer_is_open(Transfers *transfers, pid_t tid);
/* At each of the task's events, and with `last` before it is detached: unless the transfer is just
 * going on, makes it return all that has been done. */
void transfer_settle(Transfers *transfers, pid_t tid, bool last);

/* Whether the task sleeps in a call that making it stop could cut short. */
bool sleeps_in_transfer(pid_t tid);

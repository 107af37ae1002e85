/* A tracee is woken even by a signal that it ignores, which cuts a blocking write short. This has
 * it write the rest, and then return the whole count, as it would have untraced. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The writes that are being finished. */
typedef GHashTable ShortWrites;

ShortWrites *short_writes_new(void);

/* At a signal stop: starts on the rest of a write that the signal should not have ended. */
void short_write_continue(ShortWrites *writes, pid_t tid);
/* While this holds, the task must be resumed so that it stops at its calls. */
bool short_write_is_open(ShortWrites *writes, pid_t tid);
/* At each of the task's events, and with `last` before it is detached: unless it is just entering
 * the call, makes the write return all that has been written. */
void short_write_settle(ShortWrites *writes, pid_t tid, bool last);

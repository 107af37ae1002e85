/* One peer that is being followed. Nothing of it is recorded until it is adopted. */
#pragma once

#include "collectors/daemons/clients.h"
#include "toolchains/daemons.h"

typedef struct Followed Followed;

/* `client` is the first, or null for a daemon that the user named. `apart` has the pid_t of those
 * of its descendants that are followed already. */
Followed *followed_new(Clients *clients, pid_t pid, Peer peer, const Client *client,
                       const GArray *apart);
pid_t followed_pid(const Followed *followed);
bool followed_is_adopted(const Followed *followed);
/* Lets a descendant be followed by itself. False if it may be counted here. */
bool followed_release(Followed *followed, pid_t pid);
/* A test has queried it, so its work is no evidence for adopting it. */
void followed_note_test(Followed *followed);

/* Does what is due. Returns when to call it again, or UNKNOWN if there is no more to follow. */
int64_t followed_step(Followed *followed);
/* Takes the last reading. */
void followed_stop(Followed *followed);
/* After that. It may wait a moment, to see whether an unknown peer falls quiet. Returns whether it
 * was adopted. */
bool followed_free(Followed *followed);

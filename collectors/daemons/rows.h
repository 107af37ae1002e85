/* The rows of a followed peer, which are kept in memory until it is adopted. */
#pragma once

#include "collectors/daemons/followed_state.h"

void followed_take_sample(Followed *followed, int64_t now_ns);

/* Gives the daemon its process row, as a child of the first process that asked it for work. */
void followed_adopt(Followed *followed);
/* Once only. Adopts it if need be, and records what it is. */
void followed_record_daemon(Followed *followed);
/* After that: records what has been kept since the last call. */
void followed_record_work(Followed *followed);

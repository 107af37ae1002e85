/* Keeps the samples of a followed peer, and records it once it has earned adoption. */
#pragma once

#include "collectors/daemons/followed_state.h"

void followed_start_tracking(Followed *followed);
void followed_take_sample(Followed *followed, int64_t now_ns);
/* Adopts it if need be, and records what has been kept since the last call. */
void followed_record(Followed *followed);
void followed_record_if_adopted(Followed *followed);

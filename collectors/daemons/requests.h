/* Decides whether a child of a followed peer was started for the build, and for which client. */
#pragma once

#include "collectors/daemons/followed_state.h"

void followed_note_client(Followed *followed, int64_t id);
/* A Judge, whose data is the Followed. */
Side followed_judge(void *data, Request *request);

/* The samples of a recording, made fit to judge. */
#pragma once

#include "recording/model/recording.h"

/* A new array of two or more Sample. The first is at time 0 and the last at the build's end; times
 * rise strictly unless the build took no time; and each has a CPU time, and the least memory that
 * was available so far. Without recorded samples, they are worked out from the processes. */
GArray *history_new(const Recording *recording);

/* The samples of a recording, made fit to judge. */
#pragma once

#include "recording/model/recording.h"
#include "report/analysis/verdict/timeline.h"

/* Cuts `timeline` into slices that have only their times, and returns a new array of Sample in
 * which slice i runs from sample i to the next. Each sample has a CPU time, and the least memory
 * that was available so far. Without recorded samples, they are worked out from the processes. */
GArray *history_new(const Recording *recording, Timeline *timeline);

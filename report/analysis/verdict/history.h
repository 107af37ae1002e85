/* The samples of a recording, made fit to judge. */
#pragma once

#include "recording/model/recording.h"

/* A new array of Sample that runs from the start of the build to its end. Each has a CPU time, and
 * the least memory that was available so far. Without recorded samples, they are worked out from
 * the processes. */
GArray *history_new(const Recording *recording);

/* A new array with the sum of `amount` from each sample of `history` to the next. A process's
 * amount is spread evenly over its life. */
double *history_spread(const GArray *history, const Recording *recording,
                       double (*amount)(const Usage *usage));

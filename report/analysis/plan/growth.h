/* How each process came by its memory, going by the samples. */
#pragma once

#include "recording/model/recording.h"

/* It stayed below a line that rises by `bytes` to its peak, over the first `ramp_share` of the time
 * for which it ran. Both are 0 where no sample caught it growing. */
typedef struct {
    int64_t bytes;
    double ramp_share;
} Growth;

/* A new array, by process. */
Growth *growths_measure(const Recording *recording);

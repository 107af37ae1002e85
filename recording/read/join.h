/* The recordings of several steps, such as configure, build and test, as that of one build. */
#pragma once

#include "recording/model/recording.h"

/* The label that names a step. The other labels pass to the whole. */
#define STEP_LABEL "step"

/* The steps follow one another without a gap, beneath a made-up process 0 whose command is theirs,
 * joined by +. Its exec is exec 0. After it, each list holds the steps' rows in their own order.
 * The host is that of the longest step. The result borrows its text from the steps. */
Recording *recording_join(Recording *const *steps, size_t count, GError **error);

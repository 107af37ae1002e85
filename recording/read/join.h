/* The recordings of several steps, such as configure, build and test, as that of one build. */
#pragma once

#include "recording/model/recording.h"

/* Takes over the recordings, even where it fails. A single one is returned as it is.
 *
 * The steps follow one another in the order in which they started, without a gap, beneath a
 * made-up process 0 whose command is theirs, joined by +. The host is that of the longest step. */
Recording *recording_join(Recording *const *recordings, size_t count, GError **error);

/* A recording may come from a stranger. This step lets the analyses trust it. */
#pragma once

#include "recording/model/recording.h"

/* Checks the rows, once all are in, clamps their times and links each process to its execs. The
 * caller must have numbered the processes, and kept each figure within MAX_FIGURE. */
bool recording_check(Recording *recording, GError **error);
/* The same for rows as they were recorded, which it also corrects as recording.h describes. */
bool recording_finish(Recording *recording, GError **error);

/* A recording may come from a stranger. This step lets the analyses trust it. */
#pragma once

#include "recording/model/recording.h"

/* Checks the rows, once all are in, and gives the recording the properties that recording.h lists.
 * The caller must have numbered the processes, and checked the process of each memory sample. */
bool recording_finish(Recording *recording, GError **error);

/* What is taken out of a recording as it is loaded, so that no analysis has to know of it. */
#pragma once

#include "recording/model/recording.h"

/* Takes the cancelled writes that must have been the build's own out of write_bytes: in the
 * processes that most likely wrote them, in the samples and in the run. Sets
 * Recording.cancelled_write_bytes. docs/report.md has the rules. */
void cancelled_writes_remove(Recording *recording);

/* Cuts the pauses out of every time, run.wall_ns included, takes what the host did meanwhile out of
 * the samples, and sets Recording.paused_ns. */
void pauses_remove(Recording *recording);

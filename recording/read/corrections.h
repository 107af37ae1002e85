/* What is changed in a recording as it is loaded, so that no analysis has to know of it. */
#pragma once

#include "recording/model/recording.h"

/* Adds the daemons' samples to the build's samples and to its run, and drops them. Where daemons
 * did most of the work, the busiest one's limits become the host's. */
void daemons_merge(Recording *recording);

/* Moves the rows of hardware counts into the processes' use, so that those add up to the build's.
 */
void hardware_counts_merge(Recording *recording);

/* Takes the cancelled writes that must have been the build's own out of write_bytes: in the
 * processes that most likely wrote them, in the samples and in the run. Sets
 * Recording.cancelled_write_bytes. cancelled_writes.c has the rules. */
void cancelled_writes_remove(Recording *recording);

/* Cuts the pauses out of every time, run.wall_ns included, takes what the host did meanwhile out of
 * the samples, and sets Recording.paused_ns. */
void pauses_remove(Recording *recording);

/* The kernel counts a write when it reaches the page cache. If the file is deleted or truncated
 * before writeback, those bytes never reach the disk, and it counts them as cancelled for whoever
 * did that. It does not say whose they were. */
#pragma once

#include "recording/model/recording.h"

/* Takes the cancelled writes that must have been the build's own out of write_bytes: in the
 * processes that most likely wrote them, in the samples and in the run. Sets
 * Recording.cancelled_write_bytes. docs/report.md has the rules. */
void cancelled_writes_remove(Recording *recording);

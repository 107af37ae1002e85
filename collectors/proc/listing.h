/* Finds the host's new processes. The rest are not read, because a host may have thousands. */
#pragma once

#include "collectors/proc/files.h"

/* A new array with the ProcStat of each process that is not in `*listed`, parents first. That set
 * of pids is replaced by the present one. If it was null, the array is empty. */
GArray *proc_list_new(GHashTable **listed);
/* When the process started by the monotonic clock, to within half a tick. */
int64_t proc_started_ns(const ProcStat *stat);

/* What the governor reads of the machine and of each process. */
#pragma once

#include "collectors/collector.h"

typedef struct MemoryGauge MemoryGauge;

MemoryGauge *memory_gauge_new(const Build *build);
void memory_gauge_free(MemoryGauge *gauge);
/* As host_read_capacity gives it. */
const Host *memory_gauge_host(const MemoryGauge *gauge);
/* How much the jobs could have in all, within the tightest limit and beside everybody else, given
 * what they have now. */
int64_t memory_gauge_read(MemoryGauge *gauge, int64_t job_bytes);

typedef struct {
    int64_t own_bytes; /* anonymous and shared; UNKNOWN once it has begun to exit */
    int64_t file_bytes;
    bool is_runnable;
    bool waits_for_disk;
    bool is_told_to_end; /* by a signal that it has yet to take */
} ProcessStatus;

/* From the status file, since proc_read_memory takes shared memory for a file that can be dropped.
 */
ProcessStatus process_read_status(pid_t pid);

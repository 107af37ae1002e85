/* How much of the machine a build may use. */
#pragma once

#include "collectors/limits.h"
#include "recording/model/samples.h"

typedef struct meminfo_info HostMemory;

/* Fills in the host's counts of CPUs and its amounts of memory. The result is for one thread. */
HostMemory *host_read_capacity(Host *host, const Limits *limits);
void host_memory_free(HostMemory *memory);
/* At this moment, or UNKNOWN. */
int64_t host_memory_available_bytes(HostMemory *memory);

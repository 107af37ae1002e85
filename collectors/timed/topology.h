/* Which of the allowed CPUs are threads of one core, and which cores are smaller than the rest. */
#pragma once

#include <sched.h>

#include "recording/model/samples.h"

/* `devices` is /sys/devices. Leaves the host's fields as they are where that does not tell. */
void topology_read(const char *devices, const cpu_set_t *allowed, Host *host);

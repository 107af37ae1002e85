/* Divides a process's life and use among the programs that it ran. */
#pragma once

#include "recording/model/recording.h"

/* The process's own exec that was in force at `time_ns`, or NONE. */
int32_t exec_in_force(const Recording *recording, const Process *process, int64_t time_ns);

/* When its program was replaced, or its process ended. */
int64_t exec_end_ns(const Recording *recording, int32_t exec);

/* Its program's own CPU time and peak memory. A process's last program has all its other use too,
 * so the programs add up to the process. */
Usage exec_usage(const Recording *recording, int32_t exec);

/* Makes each exec's prior_* figures agree with its process's, and takes a peak that the kernel did
 * not give from the memory samples. The execs must be linked to their processes already. */
void execs_reconcile_priors(Recording *recording);

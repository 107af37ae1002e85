/* The times of headers that a compiler measured itself. */
#pragma once

#include "report/analysis/headers/units.h"

/* Fills in `seconds`, which is by file and starts as zeros, with the CPU time of parsing each once.
 * A trace leaves out a quick header, whose time is then in that of its includer. */
void traced_times_read(const Units *units, float *seconds);

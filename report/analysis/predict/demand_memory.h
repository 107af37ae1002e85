/* What one more job costs in memory. Much of a compiler's resident set is its own code, which all
 * its copies share, so the peaks of the processes cannot just be added up. */
#pragma once

#include "report/analysis/predict/demand.h"

/* Fills in memory_bytes, growth_bytes and ramp_share, and returns the bytes that the jobs share. */
double demands_measure_memory(Demand *demands, const Profile *profile);

/* How many requests to the disk a job's bytes took. */
#pragma once

#include "report/analysis/predict/demand.h"

/* Fills in disk_requests, and returns the mean size of one. */
double demands_measure_requests(Demand *demands, const Profile *profile);

/* Tells which runs were on the same kind of host. */
#pragma once

#include "report/analysis/trend/trend_run.h"

/* A new array with a number for each run, which is the same for runs on one kind of host. */
uint64_t *host_kinds_find(const GPtrArray *runs);

/* Paging to a fast disk or to compressed RAM hardly stalls. Its cost is the kernel's time, which
 * looks like work, and of which the pressure files count only a part. */
#pragma once

#include "report/analysis/verdict/verdict.h"

/* A new array with, for each slice, the cores that went on that. */
double *thrashing_cores(const Recording *recording, const Timeline *timeline);

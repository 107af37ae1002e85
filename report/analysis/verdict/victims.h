/* Which of the build's processes the OOM killer took. The kernel gives only a count. */
#pragma once

#include "report/analysis/verdict/contributors.h"
#include "report/analysis/verdict/timeline.h"

/* A new array of Contributor in order of start: each process, and the most bytes that it held. */
GArray *victims_find(const Invocations *invocations, const Timeline *timeline);

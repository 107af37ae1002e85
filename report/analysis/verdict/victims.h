/* Which of the build's processes the OOM killer took. The kernel gives only a count. */
#pragma once

#include "report/analysis/profile.h"

typedef struct {
    const Process *process;
    int64_t bytes; /* the most that it held */
} Victim;

/* A new array of Victim, in order of id. */
GArray *oom_victims(const Recording *recording, const Timeline *timeline);

/* How far a running build has come, judged by an earlier run of the same command. */
#pragma once

#include "report/analysis/profile.h"

typedef struct {
    double done;          /* from 0; over 1 once it has done more than the earlier run */
    int64_t remaining_ns; /* at the pace so far; UNKNOWN where it is too early or too late to say */
} Completion;

Completion completion_estimate(const Profile *profile, const Run *previous);

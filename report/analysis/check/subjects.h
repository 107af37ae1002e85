/* Measures what a limit on the build or on stages is about. */
#pragma once

#include "report/analysis/check/budget.h"
#include "report/analysis/profile.h"

/* The build, whose name is "", or the stages that one name covers. */
typedef struct {
    const char *name; /* interned */
    int64_t value;    /* or UNKNOWN */
} Subject;

/* An array of Subject. It is empty if no stage matches. */
GArray *subjects_of(const Profile *profile, const Limit *limit);

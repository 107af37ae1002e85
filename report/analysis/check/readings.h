/* Reads the figure that a limit is about from a profile. */
#pragma once

#include "report/analysis/check/budget.h"
#include "report/analysis/profile.h"

/* The build, whose name is "", or the stages that one name covers. */
typedef struct {
    char *name;
    int64_t value; /* or UNKNOWN */
} Subject;

/* An array of Subject, for a limit on the build or on stages. Empty if no stage matches. */
GArray *subjects_of(const Profile *profile, const Limit *limit);

int64_t invocation_figure(const Invocation *invocation, Figure figure);

/* The names that a limit on a stage could use, as far as a sentence has room for them. */
char *stage_names_hint(const Profile *profile);

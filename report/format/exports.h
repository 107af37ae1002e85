/* Views of a profile that several of the formats for other programs need. */
#pragma once

#include "report/analysis/profile.h"

/* An exit status as a shell would give it, or UNKNOWN. */
int64_t shell_status(int64_t wait_status);

/* A new array that says of each invocation whether it is on the critical path. */
bool *critical_marks(const Profile *profile);

/* A new array of pointers to Label, by key. Of those with the same key, only the last counts. */
GPtrArray *distinct_labels(const Recording *recording);

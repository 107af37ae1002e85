/* What brought a failed build down. */
#pragma once

#include "report/analysis/profile.h"

/* A new array of the invocations whose failure the build's own goes back to, by start time. It is
 * empty where the build succeeded, was interrupted, or failed in the command itself. */
GPtrArray *failures_find(const Profile *profile);

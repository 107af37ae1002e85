/* What brought a failed build down. */
#pragma once

#include "report/analysis/findings/failure_causes.h"

/* A new array of Failure, by start time. It is empty where the build succeeded or was interrupted,
 * or where its command's status says all that is known. */
GArray *failures_find(const Profile *profile);

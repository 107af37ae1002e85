/* Things worth a user's attention. A healthy build has none. */
#pragma once

#include "report/analysis/findings/finding.h"

/* A new array of Finding, the most costly first. It points into the `count` profiles: that of a
 * build, without `steps`, or that of each step of a joined build alone. */
GArray *findings_find(const Profile *profiles, const Step *steps, size_t count);

/* A new array of the invocations whose failure the build's own goes back to, by start time. It is
 * empty where the build succeeded, was interrupted, or failed in the command itself. */
GPtrArray *failures_find(const Profile *profile);

/* The words for what keeps jobs from running at once, and for how to change it. All text is new. */
#pragma once

#include "report/analysis/profile.h"

/* "make in lib" for a driver beneath another, "build.sh" for a script. */
char *describe_driver(const Profile *profile, const Pool *pool);

/* "make ran with -j2", "make in lib lost the jobserver and ran one job at a time" */
char *describe_slots(const Profile *profile, const Pool *pool, int64_t others_alike);

/* The same for any limit: "its jobs took turns at the lock /src/L" */
char *describe_limit(const Profile *profile, Limiter limit);

/* What to set for so many slots: "-j8", "CARGO_BUILD_JOBS=8" */
char *describe_setting(const Pool *pool, int32_t slots);

/* The change that gives a limit so many slots: "make -j8", "make without -l" */
char *describe_raised_limit(const Profile *profile, Limiter limit, int32_t slots);
/* What else its reader should know about that change. This text is constant. */
const char *limit_remark(const Profile *profile, Limiter limit);

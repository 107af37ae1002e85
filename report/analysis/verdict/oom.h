/* What the OOM killer took. */
#pragma once

#include "report/analysis/profile.h"

/* A new array of int64_t: the processes that died of SIGKILL just as the kernel counted a kill. */
GArray *oom_victims(const Recording *recording, const Timeline *timeline);

/* Also true where the kernel counted a kill in the build's own cgroup but no victim was seen. */
bool was_oom_killed(const Recording *recording, const Timeline *timeline);

/* Whether the build never finished, after the OOM killer took a process of its own. */
bool died_of_oom(const Profile *profile);

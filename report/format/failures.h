/* Says what brought a failed build down. */
#pragma once

#include "report/analysis/findings/failures.h"

/* New text: "Failed: cc a.c, with exit 1 at 2.0s (stage: compile).", and any cause. */
char *failure_text(const Profile *profile, const Failure *failure);

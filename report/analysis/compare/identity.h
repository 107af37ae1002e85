/* Gives stages and invocations the keys by which they are recognised in another build. */
#pragma once

#include "recording/model/words.h"
#include "report/analysis/compare/work_item.h"
#include "report/analysis/profile.h"

void identify_stage(WorkItem *item, const Stage *stage);

/* Also sets its cost options. `stage` is its stage's item, and `words` a buffer to reuse. */
void identify_invocation(WorkItem *item, const Profile *profile, const Invocation *invocation,
                         const WorkItem *stage, Words *words);

/* New text that tells it from its namesakes, such as "gcc lib/util.c" or "sleep 5". */
char *invocation_title(const Profile *profile, const Invocation *invocation, Words *words);

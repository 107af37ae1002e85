/* Finds each task's latest earlier run. Baselines come one at a time, the latest first, and nothing
 * of them is kept but a few bytes for each task. */
#pragma once

#include "report/analysis/rebuild/tasks.h"

/* Returns whether an older baseline could tell more. */
bool history_add(Tasks *tasks, const Invocations *earlier);
/* Whether a later full build has all that this one could tell. It needs only the header. */
bool history_is_superseded(const Tasks *tasks, const Recording *older);
/* Of an invocation's command and an earlier one's. Null if they mean the same. */
const CommandDiff *history_find_diff(Tasks *tasks, Baseline *baseline, int32_t invocation,
                                     int32_t earlier);

/* A file that was changed after this could have set the task off. INT64_MAX where unknown. */
int64_t history_built_us(const Task *task);

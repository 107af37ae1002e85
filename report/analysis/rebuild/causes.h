/* Why a build did its work: each task's reason, traced to its root and grouped. */
#pragma once

#include "report/analysis/rebuild/cause_list.h"

Causes causes_find(const Tasks *tasks);
void causes_clear(Causes *causes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Causes, causes_clear)

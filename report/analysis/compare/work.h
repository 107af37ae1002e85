/* What a build did, as work items. It keeps nothing of the profile. */
#pragma once

#include "report/analysis/compare/work_item.h"

typedef struct {
    WorkItems stages;
    WorkItems invocations;
    GStringChunk *names;
} Work;

/* It does not need the recording's processes. */
Work work_of(const Profile *profile);
void work_clear(Work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

/* Makes `mean`, which is over `earlier_runs`, include one more. Returns whether that is related. */
bool work_average_in(Work *mean, guint earlier_runs, const Work *run);

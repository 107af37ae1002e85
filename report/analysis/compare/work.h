/* What a build did, as work items. It keeps nothing of the profile. */
#pragma once

#include "report/analysis/compare/reads.h"
#include "report/analysis/compare/work_item.h"

typedef struct {
    WorkItems stages;
    WorkItems invocations;
    Arena names; /* of the invocations and the files */
    Reads reads; /* of the invocations */
    bool is_sampled;
} Work;

/* It does not need the recording's processes. */
Work work_of(const Profile *profile);
void work_clear(Work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

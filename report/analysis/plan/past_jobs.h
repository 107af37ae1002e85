/* What a governor can expect of the jobs of a recorded build, when they run again. */
#pragma once

#include "recording/model/recording.h"
#include "scheduling/plan.h"

/* The recording must be older than any that the plan already has. */
void plan_add_recording(Plan *plan, const Recording *recording);

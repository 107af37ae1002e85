/* Looks for flags and rules to change, and replays the build with each change. */
#pragma once

#include "report/analysis/headers/parse_times.h"
#include "report/analysis/predict/cure.h"
#include "report/analysis/predict/model.h"

/* A new array of Cure: those that may help. `times` is null where no code was measured. */
GArray *cures_find(const Profile *profile, const ParseTimes *times);
/* Gives each its gain, and drops those for which that is small. */
void cures_keep_notable(GArray *cures, const Model *model);

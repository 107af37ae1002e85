/* Looks for flags and rules to change, and replays the build with each change. */
#pragma once

#include "report/analysis/headers/parse_times.h"
#include "report/analysis/predict/cure.h"

/* A new array of Cure: those whose gain is notable. `times` is null where no code was measured. */
GArray *cures_find(const Profile *profile, const ParseTimes *times);

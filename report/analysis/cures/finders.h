/* To add a cure, write its finder, list it in cures.c, and give its id a sentence and a change in
 * report/format/finding_text.c. */
#pragma once

#include "report/analysis/headers/parse_times.h"
#include "report/analysis/predict/cure.h"

/* Adds to an array of Cure those that may help. It leaves their gain to the replay. Two in a row
 * may have one id: the second is kept instead of the first only if it gains far more. */
typedef void CureFinder(const Profile *profile, GArray *cures);

CureFinder find_slow_flags, find_serial_extensions, find_late_starts;
void find_precompiled_headers(const Profile *profile, const ParseTimes *times, GArray *cures);

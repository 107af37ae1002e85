/* The levels over time that the page draws, as page/types.d.ts describes them. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/json_writer.h"

json_object *series_of_slices(const Profile *profile);
json_object *series_of_cores(const Recording *recording);

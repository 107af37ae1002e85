/* The levels over time that the page draws. page/types.d.ts describes both objects. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/json_writer.h"

json_object *series_of_slices(const Timeline *timeline);
json_object *series_of_cores(const Recording *recording);

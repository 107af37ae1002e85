/* The page's curve of wall time against cores. It replays the build for each point, which takes as
 * long as all the rest of the page, so it is worked out meanwhile. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/json_writer.h"

typedef struct PendingCurve PendingCurve;

PendingCurve *curve_start(const Profile *profile);
/* Waits for it, and frees `pending`. */
json_object *curve_finish(PendingCurve *pending);

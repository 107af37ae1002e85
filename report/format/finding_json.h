/* A finding in the JSON report. Its evidence follows from its data, whatever its id. */
#pragma once

#include "report/analysis/findings/finding.h"
#include "report/format/json_writer.h"

/* `positions` gives the place in the report of each of `all`, or NONE. */
json_object *finding_json(const Finding *finding, const Invocations *all, const int32_t *positions);

/* What the page of a single build has beside its timeline, as page/types.d.ts describes it. */
#pragma once

#include "report/analysis/pipeline.h"
#include "report/format/json_writer.h"

json_object *peak_data(const Profile *profile);
json_object *findings_data(const Analysis *analysis);
/* Waits for the curve. */
json_object *curve_data(const Analysis *analysis);

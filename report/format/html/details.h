/* What the page says of an invocation once it is selected. page/details_data.js reads it. */
#pragma once

#include "report/analysis/rebuild/causes.h"
#include "report/format/html/texts.h"
#include "report/format/json_writer.h"

/* Returns a stream with a record for each invocation in the order of `texts`, as far as they fit
 * `room_bytes`: its index, the count of the numbers that follow, the fields that details_fields
 * lists, and then for each need its maker and its source. `causes` may be null. */
Packer *details_pack(Texts *texts, const Causes *causes, size_t room_bytes);
json_object *details_fields(void);

/* The others are among the details. */
static inline bool is_column_metric(MetricId id)
{
    return METRICS[id].description != nullptr || id == METRIC_OF(peak_rss_bytes);
}

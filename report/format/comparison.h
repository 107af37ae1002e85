/* What `buildstat compare` says. `comparisons` is from comparisons_build, and `warnings` is an
 * array of text. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

/* Of two builds, in words and tables. */
Document *comparison_document(const Comparison *comparison, const GPtrArray *warnings);
/* Of three or more, as one table. */
Document *ranking_document(const GPtrArray *comparisons, const GPtrArray *warnings);
json_object *comparisons_json(const GPtrArray *comparisons, const GPtrArray *warnings);

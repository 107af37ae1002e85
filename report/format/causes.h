/* The output of `buildstat why`, and the summary's line that leads to it. */
#pragma once

#include "report/analysis/rebuild/causes.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

Document *causes_as_document(const Causes *causes);
/* `baselines` are the paths of those that were read. */
json_object *causes_as_json(const Causes *causes, const GPtrArray *baselines);
/* Adds nothing for a clean build, or one that built nothing. */
void causes_add_to_summary(Document *document, const Causes *causes);

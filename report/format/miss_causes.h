/* The part of `buildstat why` on a compiler cache's misses. `groups` is an array of MissGroup. */
#pragma once

#include "report/analysis/rebuild/causes.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

/* Adds nothing where no compile missed. */
void miss_causes_add_to_document(Document *document, const Causes *causes, const GArray *groups);
json_object *miss_causes_as_json(const Causes *causes, const GArray *groups);

/* What `buildstat compare` says of three or more builds, as one table. */
#pragma once

#include "report/format/document.h"

/* `ranking` is an array of Comparison, and `warnings` one of text. */
Document *ranking_document(const GPtrArray *ranking, const GPtrArray *warnings);

/* What `buildstat compare` says of two builds, in words and tables. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/document.h"

/* `warnings` is an array of text. */
Document *comparison_document(const Comparison *comparison, const GPtrArray *warnings);

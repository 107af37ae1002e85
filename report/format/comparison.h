/* What `buildstat compare` says. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

/* Of an array of two or more Side. Three or more are ranked, and each is set against the fastest.
 */
typedef struct {
    Document *document;
    json_object *json;
} ComparisonAnswer;

ComparisonAnswer comparison_answer(const GPtrArray *sides);
void comparison_answer_clear(ComparisonAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ComparisonAnswer, comparison_answer_clear)

/* What `buildstat compare` says. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

typedef struct {
    Document *document;
    json_object *json;
} ComparisonAnswer;

/* Of an array of two or more Side. Three or more are ranked, and each is set against the fastest.
 */
ComparisonAnswer comparison_answer(const GPtrArray *sides);
void comparison_answer_clear(ComparisonAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ComparisonAnswer, comparison_answer_clear)

/* The parts of that answer. `warnings` is an array of text, and `ranking` one of Comparison. */
Document *comparison_document(const Comparison *comparison, const GPtrArray *warnings);
Document *ranking_document(const GPtrArray *ranking, const GPtrArray *warnings);
json_object *comparison_json(const Comparison *comparison, const GPtrArray *warnings);
json_object *ranking_json(const GPtrArray *ranking, const GPtrArray *warnings);

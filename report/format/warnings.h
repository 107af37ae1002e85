/* What makes a comparison or a check doubtful, as an array of sentences. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/format/json_writer.h"

void warn_about_run_set(GPtrArray *warnings, const RunSet *set);
void warn_about_comparison(GPtrArray *warnings, const Comparison *comparison);

/* A new object that holds the schema's version and the warnings. */
json_object *answer_json_new(const GPtrArray *warnings);

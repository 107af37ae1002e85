/* The JSON of `buildstat compare`. */
#pragma once

#include "report/format/json_writer.h"

/* `comparisons` is from comparisons_build, and `warnings` is an array of text. */
json_object *comparisons_json(const GPtrArray *comparisons, const GPtrArray *warnings);

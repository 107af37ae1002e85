/* The words of our own that a page explains where they appear. */
#pragma once

#include "report/format/json_writer.h"

/* What "weighted", "bound" or the name of a bound means. Null for any other word. */
const char *term_meaning(const char *term);
/* An object with each term's meaning. */
json_object *terms_as_json(void);

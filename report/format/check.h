/* What `buildstat check` says. */
#pragma once

#include "report/analysis/check/check.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

Document *check_document(const Check *check);
json_object *check_json(const Check *check);

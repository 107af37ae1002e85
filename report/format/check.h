/* What `buildstat check` says. */
#pragma once

#include "report/analysis/check/check.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

Document *check_document(const Check *check);
json_object *check_json(const Check *check);

/* Why a limit was skipped or unchecked, as new text. Null for one that was kept or broken. */
char *check_reason(const Check *check, Outcome outcome);

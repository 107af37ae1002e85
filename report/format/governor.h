/* What the governor did for a build. */
#pragma once

#include "report/analysis/predict/remedies.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

/* Adds nothing for a build that was not governed. */
void governor_add_to_document(Document *document, const Profile *profile, const Remedies *remedies);
/* Null for such a build. */
json_object *governor_as_json(const Profile *profile, const Remedies *remedies);

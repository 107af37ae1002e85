/* "What would help", in the same words for every format. */
#pragma once

#include "report/analysis/predict/remedies.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

void remedies_add_to_document(Document *document, const Profile *profile, const Remedies *remedies);
json_object *remedies_as_json(const Profile *profile, const Remedies *remedies);

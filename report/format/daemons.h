/* The servers outside the build whose work was counted. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

void daemons_add_to_document(Document *document, const Profile *profile);
void daemons_add_blind_spots(GPtrArray *texts, const Profile *profile);
json_object *daemons_as_json(const Profile *profile);

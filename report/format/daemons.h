/* The servers outside the build: the work that was counted, and the work that was not seen. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

void daemons_add_to_document(Document *document, const Profile *profile);
/* Where the doubt is DOUBT_DAEMON: what was not seen, as a new clause. */
char *describe_daemon(const Profile *profile);
void daemons_add_blind_spots(GPtrArray *texts, const Profile *profile);
json_object *daemons_as_json(const Profile *profile);

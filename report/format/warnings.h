/* What makes a report, a comparison or a check doubtful, as an array of sentences. */
#pragma once

#include "report/analysis/compare/comparison.h"
#include "report/analysis/profile.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

void warn_about_run_set(GPtrArray *warnings, const RunSet *set);
void warn_about_comparison(GPtrArray *warnings, const Comparison *comparison);

void document_warnings(Document *document, const GPtrArray *warnings);
/* A new object that holds the schema's version and the warnings. */
json_object *answer_json_new(const GPtrArray *warnings);

/* Where the doubt is DOUBT_DAEMON: what was not seen, as a new clause. */
char *describe_daemon(const Profile *profile);
/* What the capture or the analysis knows that it missed, as a new array. */
GPtrArray *blind_spots_describe(const Profile *profile);

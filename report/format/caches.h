/* What the compiler caches did, in words and in JSON. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"

/* Null for CACHE_UNUSED. */
extern const char *const CACHE_RESULT_NAMES[CACHE_RESULT_COUNT];

/* Where no compile went through a cache, these add nothing and give null. */
void caches_add_to_document(Document *document, const Profile *profile);
/* To the notes of a prediction. */
void caches_add_assumption(GPtrArray *notes, const Profile *profile);
json_object *caches_as_json(const Profile *profile);

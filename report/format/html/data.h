/* What the page's scripts know of a build. page/build.js reads it. It is four streams:
 *   facts       JSON, as page/types.d.ts describes it
 *   figures     column after column, as the facts list them, with a number for each invocation
 *   texts       and
 *   references  as texts.h describes them */
#pragma once

#include <stdio.h>

#include "report/analysis/pipeline.h"

/* `tree` is from stage_tree. One of several builds on a page has a `title` and no `analysis`, and
 * so no curve. Commands are left out where they would take the streams past about `room_bytes`,
 * before base64. */
void html_write_data(FILE *stream, const Profile *profile, const GArray *tree, const char *title,
                     const Analysis *analysis, size_t room_bytes);

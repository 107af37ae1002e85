/* What the page's scripts know of a build. page/build.js reads it. It is five streams:
 *   facts       JSON, as page/types.d.ts describes it
 *   figures     column after column, as the facts list them, with a number for each invocation
 *   details     as details.h describes them
 *   texts       and
 *   references  as texts.h describes them */
#pragma once

#include <stdio.h>

#include "report/analysis/pipeline.h"
#include "report/format/json_writer.h"

typedef struct {
    const Profile *profile;
    const GArray *tree;       /* from stage_tree */
    const Analysis *analysis; /* of the only build on its page; else null */
    json_object *side;        /* what one of several is called; else null */
} PageBuild;

/* Commands and details are left out where they would take the streams past about `room_bytes`,
 * before base64. */
void html_write_data(FILE *stream, const PageBuild *build, size_t room_bytes);

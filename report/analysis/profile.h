/* The results of the passes that describe a build. The passes after them take it as their input. */
#pragma once

#include "report/analysis/findings/findings.h"
#include "report/analysis/graph/graph.h"
#include "report/analysis/stages/stage.h"

typedef struct Profile {
    const Recording *recording;
    const Invocations *invocations;
    const Graph *graph;
    const Stages *stages;
    Verdicts *verdicts;

    GArray *findings;       /* of Finding, the most costly first */
    GPtrArray *blind_spots; /* of text: those that the verdict found */
    GStringChunk *storage;  /* owns the text of all of these */
} Profile;

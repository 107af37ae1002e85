/* The results of the passes that describe a build. The passes after them take it as their input. */
#pragma once

#include "report/analysis/verdict/verdict.h"

typedef struct {
    const Recording *recording;
    const Invocations *invocations;
    const Graph *graph;
    const Stages *stages;
    const Verdicts *verdicts;
} Profile;

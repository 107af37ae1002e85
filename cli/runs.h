/* Reads the runs that an operand names: one recording, or a folder of repeated runs. */
#pragma once

#include "cli/config.h"
#include "report/analysis/pipeline.h"

typedef struct {
    const Config *config; /* may be null; its stage rules, if any, replace the recordings' */
    AnalysisLevel level;
    void (*visit)(const Profile *profile, void *data);
    void *data;
    bool drops_processes; /* before the visit, to make room for what that keeps */
} RunReader;

/* Loads one run at a time, and frees it after its visit. A null path is the latest recording. */
bool runs_visit(const char *path, const RunReader *reader, GError **error);

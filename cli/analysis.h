/* Opens and analyses the recordings that a subcommand is given. */
#pragma once

#include "report/analysis/pipeline.h"

/* A null path is the latest recording made here. `rules`, if not null, replace the recorded
 * ones. A terminal is shown progress meanwhile. */
Analysis *analysis_open(const char *path, const StageRules *rules, AnalysisLevel level,
                        GError **error);
/* The same for one or more recordings, as the steps of one build. */
Analysis *analysis_open_steps(const char *const *paths, size_t count, const StageRules *rules,
                              AnalysisLevel level, GError **error);

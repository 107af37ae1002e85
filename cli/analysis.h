/* Opens recordings and analyses them, as every subcommand that reads one must. */
#pragma once

#include "cli/config.h"
#include "report/analysis/pipeline.h"

/* A null path is the latest recording made here. A config, if not null, replaces the recording's
 * stage rules. A terminal is shown progress meanwhile. */
Analysis *analysis_open(const char *path, const Config *config, AnalysisLevel level,
                        GError **error);
/* The same for one or more recordings, as the steps of one build. */
Analysis *analysis_open_steps(const char *const *paths, size_t count, const Config *config,
                              AnalysisLevel level, GError **error);

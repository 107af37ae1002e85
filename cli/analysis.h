/* Opens a recording and profiles it, as every subcommand that reads one must. */
#pragma once

#include "cli/config.h"
#include "report/analysis/profile.h"

typedef struct {
    Recording *recording;
    Profile *profile;
} Analysis;

/* A null path is the latest recording made here. A config, if not null, replaces the recording's
 * stage rules. A terminal is shown progress meanwhile. */
Analysis *analysis_open(const char *path, const Config *config, GError **error);
Analysis *analysis_open_with(ProfileBuilder *build, const char *path, const Config *config,
                             GError **error);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

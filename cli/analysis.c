#include "cli/analysis.h"

#include "cli/progress.h"
#include "cli/recordings.h"
#include "recording/load.h"

Analysis *analysis_open_with(ProfileBuilder *build, const char *path, const Config *config,
                             GError **error)
{
    g_autofree char *latest = path == NULL ? recordings_latest(error) : NULL;
    if (path == NULL && latest == NULL)
        return NULL;
    g_autoptr(Progress) progress = progress_start("reading the recording");
    g_autoptr(Analysis) analysis = g_new0(Analysis, 1);
    const Recording *recording = analysis->recording = recording_open(path ?: latest, error);
    if (recording == NULL)
        return NULL;
    progress_set(progress, "analysing the build");
    analysis->profile =
        config != NULL
            ? build(recording, config->stage_rules, config->stage_rule_count, error)
            : build(recording, recording->stage_rules, recording->stage_rule_count, error);
    return analysis->profile != NULL ? g_steal_pointer(&analysis) : NULL;
}

Analysis *analysis_open(const char *path, const Config *config, GError **error)
{
    return analysis_open_with(profile_build, path, config, error);
}

void analysis_free(Analysis *analysis)
{
    g_clear_pointer(&analysis->profile, profile_free);
    g_clear_pointer(&analysis->recording, recording_free);
    g_free(analysis);
}

#include "cli/analysis.h"

#include "cli/progress.h"
#include "cli/recordings.h"
#include "recording/read/load.h"

Analysis *analysis_open_with(ProfileBuilder *build, const char *path, const Config *config,
                             GError **error)
{
    g_autofree char *latest = path == nullptr ? recordings_latest(error) : nullptr;
    if (path == nullptr && latest == nullptr)
        return nullptr;
    g_autoptr(Progress) progress = progress_start("reading the recording");
    g_autoptr(Analysis) analysis = g_new0(Analysis, 1);
    const Recording *recording = analysis->recording = recording_open(path ?: latest, error);
    if (recording == nullptr)
        return nullptr;
    progress_set(progress, "analysing the build");
    analysis->profile =
        config != nullptr
            ? build(recording, config->stage_rules, config->stage_rule_count, error)
            : build(recording, recording->stage_rules, recording->stage_rule_count, error);
    return analysis->profile != nullptr ? g_steal_pointer(&analysis) : nullptr;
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

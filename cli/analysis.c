#include "cli/analysis.h"

#include "cli/progress.h"
#include "cli/recordings.h"
#include "recording/read/join.h"
#include "recording/read/load.h"

static Recording *open_steps(const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strdup(paths[i]) ?: recordings_latest(error);
        Recording *step = path != nullptr ? recording_open(path, error) : nullptr;
        if (step == nullptr)
            return nullptr;
        g_ptr_array_add(steps, step);
    }
    g_ptr_array_set_free_func(steps, nullptr);
    return recording_join((Recording **)steps->pdata, count, error);
}

Analysis *analysis_open_steps(const char *const *paths, size_t count, const StageRules *rules,
                              AnalysisLevel level, GError **error)
{
    g_auto(Progress) progress = {};
    progress_show(&progress, "reading the recording");
    Recording *recording = open_steps(paths, count, error);
    if (recording == nullptr)
        return nullptr;
    progress_show(&progress, "analysing the build");
    return analysis_new(recording, rules, level, error);
}

Analysis *analysis_open(const char *path, const StageRules *rules, AnalysisLevel level,
                        GError **error)
{
    return analysis_open_steps(&path, 1, rules, level, error);
}

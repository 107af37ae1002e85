#include "report/analysis/query/selection.h"

#include <fnmatch.h>
#include <string.h>

/* How many of `path`'s names the patterns match, or 0 unless they all do. */
static uint32_t matched_names(char **patterns, const char **path)
{
    uint32_t count = 0;
    for (; *patterns != nullptr; patterns++) {
        if (**patterns == '\0')
            continue;
        if (path[count] == nullptr ||
            (strcmp(*patterns, path[count]) != 0 && fnmatch(*patterns, path[count], 0) != 0))
            return 0;
        count++;
    }
    return MAX(count, 1);
}

/* Tries the patterns from each of the first `starts` names, and returns the depth reached or 0. */
static uint32_t matched_depth(char **patterns, const Stage *stage, uint32_t starts)
{
    for (uint32_t start = 0; start < MIN(starts, stage->depth); start++) {
        uint32_t count = matched_names(patterns, stage->path + start);
        if (count > 0)
            return start + count;
    }
    return 0;
}

uint32_t *selection_depths(const Profile *profile, const Selection *selection)
{
    const Stage *stages = profile->stages->items;
    size_t count = profile->stages->count;
    const char *path =
        g_strcmp0(selection->stage, TOP_STAGE_LABEL) == 0 ? TOP_STAGE : selection->stage;
    g_auto(GStrv) patterns = g_strsplit(path ?: "", "/", -1);
    uint32_t *depths = g_new(uint32_t, count);
    bool starts_a_path = false;
    /* "gcc" alone means that of every pass. */
    for (size_t i = 0; i < count; i++) {
        depths[i] = matched_depth(patterns, &stages[i], stages[i].in_pass ? 2 : 1);
        starts_a_path |= depths[i] > 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (selection->phases != 0 && (selection->phases & (1U << stages[i].phase)) == 0)
            depths[i] = 0;
        else if (!starts_a_path)
            depths[i] = matched_depth(patterns, &stages[i], UINT32_MAX);
    }
    return depths;
}

unsigned phases_in_path(const Profile *profile, const char *path)
{
    g_autofree uint32_t *depths = selection_depths(profile, &(Selection){.stage = path});
    unsigned phases = 0;
    for (size_t i = 0; i < profile->stages->count; i++)
        phases |= depths[i] > 0 ? 1U << profile->stages->items[i].phase : 0;
    return phases;
}

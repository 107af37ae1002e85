#include "report/format/phrases.h"

#include "report/analysis/labels.h"

constexpr size_t MOST_NAMED_MOUNTS = 3;

Shown show_jobs(int64_t slots)
{
    Shown shown = {"-j"};
    if (slots < SLOTS_UNLIMITED)
        g_snprintf(shown.text, sizeof shown.text, "-j%" G_GINT64_FORMAT, slots);
    return shown;
}

char *describe_memory_limit(const MemoryUse *memory)
{
    return g_strdup(memory->limit_bytes != UNKNOWN
                        ? show_bytes(memory->limit_bytes).text
                        : "a memory limit that cannot be seen from here");
}

char *describe_slots(const Profile *profile, const Pool *pool, int64_t others_alike)
{
    const Invocation *driver = &profile->invocations->items[pool->invocation];
    g_autofree char *stage = stage_path(stage_of(profile->stages, driver));
    GString *text = g_string_new(driver->tool);
    if (pool->outer != NONE && !g_str_equal(stage, TOP_STAGE))
        g_string_append_printf(text, " in %s", stage);
    if (pool->lost_jobserver)
        g_string_append(text, " lost the jobserver and ran one job at a time");
    else if (pool->source == SLOTS_SERIAL)
        g_string_append(text, " had no -j and ran one job at a time");
    else if (pool->source == SLOTS_GIVEN)
        g_string_append_printf(text, " ran with -j%d", pool->slots);
    else
        g_string_append_printf(text, " ran %d job%s at a time", pool->slots, plural(pool->slots));
    if (others_alike > 0)
        g_string_append_printf(text, " (and %s more like it)", show_exact(others_alike).text);
    return g_string_free(text, false);
}

char *describe_tmpfs(const MemoryUse *memory)
{
    GPtrArray *mounts = g_ptr_array_new();
    for (size_t i = 0; i < MIN(memory->mounts->len, MOST_NAMED_MOUNTS); i++)
        g_ptr_array_add(mounts, g_strdup(contributor_at(memory->mounts, i)->name));
    g_autofree char *list = list_in_words(mounts);
    return g_strconcat("files in ", *list != '\0' ? list : "a tmpfs or shared memory", nullptr);
}

char *list_in_words(GPtrArray *items)
{
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < items->len; i++) {
        g_autofree char *item = items->pdata[i];
        g_string_append(text, i == 0 ? "" : i + 1 < items->len ? ", " : " and ");
        g_string_append(text, item);
    }
    g_ptr_array_unref(items);
    return g_string_free(text, false);
}

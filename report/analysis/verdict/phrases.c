#include "report/analysis/verdict/phrases.h"

#include <string.h>

#include "base/paths.h"
#include "recording/model/words.h"
#include "report/analysis/labels.h"
#include "report/units.h"

enum { MOST_NAMED = 3, QUOTED_WORDS = 8, QUOTED_CHARACTERS = 48 };

void append_listed(GString *text, size_t index, size_t count, const char *format, ...)
{
    g_string_append(text, index == 0 ? "" : index + 1 < count ? ", " : " and ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
}

Shown show_jobs(int64_t jobs)
{
    Shown shown = {"-j"};
    if (jobs < SLOTS_UNLIMITED)
        g_snprintf(shown.text, sizeof shown.text, "-j%" G_GINT64_FORMAT, jobs);
    return shown;
}

char *describe_memory_limit(const Profile *profile)
{
    int64_t bytes = profile->verdicts->timeline.memory_limit_bytes;
    return g_strdup(bytes != UNKNOWN ? show_bytes(bytes).text
                                     : "a memory limit that cannot be seen from here");
}

char *describe_slots(const Profile *profile, const Pool *pool)
{
    const Invocation *driver = &profile->invocations->items[pool->invocation];
    g_autofree char *stage = stage_path(stage_of(profile->stages, driver));
    g_autofree char *name = strcmp(stage, TOP_STAGE) == 0 || pool->outer == NONE
                                ? g_strdup(driver->tool)
                                : g_strdup_printf("%s in %s", driver->tool, stage);
    if (pool->lost_jobserver)
        return g_strdup_printf("%s lost the jobserver and ran one job at a time", name);
    if (pool->source == SLOTS_SERIAL)
        return g_strdup_printf("%s had no -j and ran one job at a time", name);
    if (pool->source == SLOTS_GIVEN)
        return g_strdup_printf("%s ran with -j%d", name, pool->slots);
    return g_strdup_printf("%s ran %d job%s at a time", name, pool->slots, plural(pool->slots));
}

char *name_neighbours(const Recording *recording, bool by_io)
{
    g_autoptr(GArray) neighbours = neighbours_of(recording, by_io);
    size_t count = MIN(neighbours->len, MOST_NAMED);
    GString *text = g_string_new(count == 0 ? "other programs" : nullptr);
    for (size_t i = 0; i < count; i++) {
        const Neighbour *neighbour = &g_array_index(neighbours, Neighbour, i);
        Shown use = by_io ? show_bytes(neighbour->io_bytes) : show_duration(neighbour->cpu_ns);
        append_listed(text, i, count, "%s (%s%s)", neighbour->name, use.text,
                      i == 0 && !by_io ? " of CPU" : "");
    }
    return g_string_free(text, false);
}

static char *quote_command(const Profile *profile, const Invocation *invocation)
{
    g_auto(Words) words = {};
    words_read_first(&words, profile->recording,
                     invocation_command(profile->invocations, invocation), QUOTED_WORDS + 1);
    if (words.count > 0)
        words.argv[0] = (char *)path_name(words.argv[0]);
    g_autofree char *line = g_strjoinv(" ", words.argv);
    glong length = g_utf8_strlen(line, -1);
    g_autofree char *start = g_utf8_substring(line, 0, MIN(length, QUOTED_CHARACTERS));
    bool cut = length > QUOTED_CHARACTERS || words.count > QUOTED_WORDS;
    return g_strdup_printf("`%s%s`", start, cut ? "..." : "");
}

char *describe_sleeper(const Profile *profile, const Sleeper *sleeper)
{
    g_autofree char *command = quote_command(profile, sleeper->longest);
    Shown wait = show_duration(sleeper->waiting_ns);
    if (sleeper->count == 1)
        return g_strdup_printf("%s for %s", wait.text, command);
    return g_strdup_printf("%s for %s runs of %s, such as %s", wait.text,
                           show_exact((int64_t)sleeper->count).text, sleeper->longest->tool,
                           command);
}

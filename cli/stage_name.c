#include "cli/stage_name.h"

#include <string.h>

#include "base/error.h"
#include "base/paths.h"

/* A typing mistake leaves about this much of a name's start or end as it was. */
enum { SHARED_LETTERS = 3, MAX_SUGGESTIONS = 5 };

static bool is_alike(const char *name, const char *typed)
{
    size_t length = strlen(name), typed_length = strlen(typed);
    if (MIN(length, typed_length) < SHARED_LETTERS)
        return g_ascii_strncasecmp(name, typed, MAX(typed_length, 1)) == 0;
    return strcasestr(name, typed) != nullptr ||
           g_ascii_strncasecmp(name, typed, SHARED_LETTERS) == 0 ||
           strcmp(name + length - SHARED_LETTERS, typed + typed_length - SHARED_LETTERS) == 0;
}

/* New text: the paths that end in a name like `typed`, or "". */
static char *suggest(const Profile *profile, const char *typed)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, true);
    for (size_t i = 0; i < profile->stages->count && paths->len < MAX_SUGGESTIONS; i++) {
        g_autoptr(GString) path = g_string_new(nullptr);
        const char **name = profile->stages->items[i].path;
        for (; *name != nullptr && !is_alike(*name, typed); name++)
            g_string_append_printf(path, "%s/", *name);
        if (*name != nullptr && !g_ptr_array_find_with_equal_func(
                                    paths, g_string_append(path, *name)->str, g_str_equal, nullptr))
            g_ptr_array_add(paths, g_strdup(path->str));
    }
    return g_strjoinv(", ", (char **)paths->pdata);
}

/* Cuts any phase off the end of `name`, and returns its bit or 0. */
static unsigned cut_phase(char *name)
{
    char *blank = strrchr(name, ' ');
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (strcmp(blank != nullptr ? blank + 1 : name, PHASE_NAMES[phase]) == 0) {
            *(blank ?: name) = '\0';
            return 1U << phase;
        }
    }
    return 0;
}

bool select_stage_named(const Profile *profile, Selection *selection, char *name, GError **error)
{
    selection->stage = g_strstrip(name);
    if (phases_in_path(profile, name) != 0)
        return true;
    selection->phases = cut_phase(name) ?: selection->phases;
    selection->stage = *g_strchomp(name) != '\0' ? name : nullptr;
    if (phases_in_path(profile, selection->stage) != 0)
        return true;
    g_autofree char *alike = suggest(profile, path_name(name));
    return fail(error, "the build has no stage '%s'%s%s; `buildstat report --all` lists them all",
                name, *alike != '\0' ? ", but has " : "", alike);
}

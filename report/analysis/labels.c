#include "report/analysis/labels.h"

#include <string.h>

#include "base/paths.h"

void text_cut(GString *out, size_t limit)
{
    if (out->len <= limit)
        return;
    const char *end = nullptr;
    g_utf8_validate_len(out->str, limit, &end);
    g_string_append(g_string_truncate(out, (size_t)(end - out->str)), "...");
}

char *invocation_label(const Invocation *invocation)
{
    return g_strjoin(" ", invocation->tool, invocation_subject(invocation), nullptr);
}

char *words_outline(const char *tool, const Words *words, size_t limit)
{
    GString *outline = g_string_assign(g_string_sized_new(2 * limit), tool);
    for (size_t i = 1; i < words->count && outline->len < limit; i++) {
        const char *word = words->argv[i];
        word = word[0] == '/' && strchr(word, ' ') == nullptr ? path_name(word) : word;
        /* All before the tool was an interpreter or a wrapper. */
        if (strcmp(word, tool) == 0)
            g_string_assign(outline, tool);
        else
            g_string_append_len(g_string_append_c(outline, ' '), word,
                                (gssize)strnlen(word, limit));
    }
    text_cut(outline, limit);
    return g_string_free(outline, false);
}

char *stage_path(const Stage *stage)
{
    return g_strjoinv("/", (char **)stage->path);
}

char *stage_label(const Stage *stage)
{
    g_autofree char *path = stage_path(stage);
    bool has_phase = stage->phase < PHASE_COUNT && stage->invocation_count > 0;
    if (strcmp(path, TOP_STAGE) == 0)
        return g_strdup(has_phase ? PHASE_NAMES[stage->phase] : TOP_STAGE_LABEL);
    return g_strjoin(" ", path, has_phase ? PHASE_NAMES[stage->phase] : nullptr, nullptr);
}

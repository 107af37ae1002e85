#include "report/format/command_line.h"

#include <string.h>

#include "report/analysis/labels.h"

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at != '\0'; at++) {
        if (!g_ascii_isalnum(*at) && (unsigned char)*at < 0x80 &&
            strchr("-_./=:,+@%", *at) == nullptr)
            return true;
    }
    return *word == '\0';
}

const char *command_line_assign(GString *out, Words *words, const Recording *recording,
                                Command command, size_t limit)
{
    g_string_truncate(out, 0);
    words_read(words, recording, command);
    for (size_t i = 0; i < words->count && out->len <= limit; i++) {
        char *word = words->argv[i];
        bool is_plain = !needs_quotes(word);
        /* Quoting is slow, and most of a long script would be cut off. */
        if (strlen(word) > limit)
            word[limit + 1] = '\0';
        g_autofree char *quoted = is_plain ? nullptr : g_shell_quote(word);
        g_string_append(g_string_append(out, i > 0 ? " " : ""), quoted ?: word);
    }
    text_cut(out, limit);
    return out->str;
}

char *command_line(const Recording *recording, Command command, size_t limit)
{
    g_auto(Words) words = {};
    GString *out = g_string_new(nullptr);
    command_line_assign(out, &words, recording, command, limit);
    return g_string_free(out, false);
}

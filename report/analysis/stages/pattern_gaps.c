#include "report/analysis/stages/pattern_gaps.h"

#include <glib.h>
#include <string.h>

/* Back references, quoting, verbs and most options change what the rest of a pattern means. */
static const char INTRICATE[] = "\\\\[0-9cgkKGQE]|\\((\\*|\\?(?!:|i\\)|<?[=!]))";
/* Has one length, and stays within a line. */
static const char PLAIN_TEXT[] = "\\A(?:[^\\\\^$|?*+(){}\\[\\]\\v]|\\\\[[:punct:] dw])++\\z";

static const char *after_class(const char *at)
{
    at += 1 + (at[1] == '^');
    for (const char *first = at; *at != '\0' && (*at != ']' || at == first); at++) {
        size_t name = at[0] == '[' && at[1] == ':' ? 2 + strspn(at + 2, "^" G_CSET_a_2_z) : 0;
        if (name > 0 && g_str_has_prefix(at + name, ":]"))
            at += name + 1;
        else
            at += at[0] == '\\' && at[1] != '\0';
    }
    return at + (*at != '\0');
}

/* An escape, a class, a whole group, or else one byte. */
static const char *after_item(const char *at)
{
    int depth = 0;
    do {
        depth += (*at == '(') - (*at == ')');
        at = *at == '[' ? after_class(at) : at + 1 + (at[0] == '\\' && at[1] != '\0');
    } while (depth > 0 && *at != '\0');
    return at;
}

/* Cuts one alternative at its gaps, and returns where it ends. ".+" is a dot and a gap. */
static const char *split_at_gaps(const char *at, GPtrArray *pieces)
{
    const char *start = at;
    while (*at != '\0' && *at != '|') {
        if (at[0] == '.' && (at[1] == '*' || at[1] == '+') && at[2] != '+') {
            g_ptr_array_add(pieces, g_strndup(start, (size_t)(at - start) + (at[1] == '+')));
            start = at += 2 + (at[2] == '?');
        } else {
            at = after_item(at);
        }
    }
    g_ptr_array_add(pieces, g_strndup(start, (size_t)(at - start)));
    return at;
}

static void join_pieces(GString *quick, const GPtrArray *pieces, bool alone, const GRegex *plain)
{
    /* A search starts anywhere without being told. */
    guint first = 0, last = pieces->len - 1;
    while (first < last && *(const char *)pieces->pdata[first] == '\0')
        first++;
    g_string_append(quick, pieces->pdata[first]);
    /* Skipping would pass over the matches of another alternative too. With one gap, it costs
     * more than it saves. */
    bool skips =
        alone && first + 1 < last && g_regex_match(plain, pieces->pdata[first], 0, nullptr);
    g_string_append(quick, skips ? "(?:" : "");
    for (guint i = first + 1; i <= last; i++) {
        const char *piece = pieces->pdata[i];
        if (i < last && g_regex_match(plain, piece, 0, nullptr))
            g_string_append_printf(quick, "(?>.*?%s)", piece);
        else if (*piece != '\0')
            g_string_append_printf(quick, ".*%s", piece);
    }
    g_string_append(quick, skips ? "|.*+(*SKIP)(*FAIL))" : "");
}

char *pattern_with_quick_gaps(const char *typed)
{
    if (g_regex_match_simple(INTRICATE, typed, 0, 0))
        return g_strdup(typed);
    g_autoptr(GRegex) plain = g_regex_new(PLAIN_TEXT, 0, 0, nullptr);
    GString *quick = g_string_new(nullptr);
    for (const char *at = typed;; at++) {
        g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(g_free);
        bool is_first = at == typed;
        at = split_at_gaps(at, pieces);
        join_pieces(quick, pieces, is_first && *at == '\0', plain);
        if (*at == '\0')
            return g_string_free(quick, false);
        g_string_append_c(quick, '|');
    }
}

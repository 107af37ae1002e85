/* People write "A, then B, then C" as .*A.*B.*C, on which a backtracking engine tries every A with
 * every B. The first A, and the first B after it, are all that need trying. */
#include "report/analysis/stages/command_pattern.h"

#include <glib.h>
#include <string.h>

/* Longer than what anyone types, and too short for the searches below to reach PCRE's limits. */
constexpr size_t MAX_REWRITTEN_BYTES = 10'000;

/* Back references, quoting, verbs and most options change what the rest of a pattern means. */
static const char INTRICATE[] = "\\\\[0-9cgkKGQE]|\\((\\*|\\?(?!:|i\\)|<?[=!]))";
/* Has one length, and stays within a line. */
static const char PLAIN_TEXT[] = "\\A(?:[^\\\\^$|?*+(){}\\[\\]\\v]|\\\\[[:punct:] dw])++\\z";

#define ESCAPE "\\\\(?s:.)"
#define CLASS "\\[\\^?+\\]?+(?:\\[:\\^?[a-z]*:\\]|" ESCAPE "|[^\\]])*+\\]"
#define GROUP "(\\((?:" ESCAPE "|" CLASS "|(?1)|[^)])*+\\))"
/* What follows this is sought only outside escapes, classes and groups. */
#define OUTERMOST "(?:" ESCAPE "|" CLASS "|" GROUP ")(*SKIP)(*FAIL)|"

/* `pieces` are what stands between the gaps of one alternative. */
static void join_pieces(GString *quick, char **pieces, bool alone, const GRegex *plain)
{
    /* A search starts anywhere without being told. */
    while (**pieces == '\0' && pieces[1] != nullptr)
        pieces++;
    g_string_append(quick, *pieces);
    /* Skipping would pass over the matches of another alternative too. With one gap, it costs
     * more than it saves. */
    bool skips = alone && g_strv_length(pieces) > 2 && g_regex_match(plain, *pieces, 0, nullptr);
    g_string_append(quick, skips ? "(?:" : "");
    while (*++pieces != nullptr) {
        if (pieces[1] != nullptr && g_regex_match(plain, *pieces, 0, nullptr))
            g_string_append_printf(quick, "(?>.*?%s)", *pieces);
        else if (**pieces != '\0')
            g_string_append_printf(quick, ".*%s", *pieces);
    }
    g_string_append(quick, skips ? "|.*+(*SKIP)(*FAIL))" : "");
}

char *pattern_with_quick_gaps(const char *typed)
{
    if (strlen(typed) > MAX_REWRITTEN_BYTES || g_regex_match_simple(INTRICATE, typed, 0, 0))
        return g_strdup(typed);
    g_autoptr(GRegex) plain = g_regex_new(PLAIN_TEXT, 0, 0, nullptr);
    /* ".+" is a dot and a gap. */
    g_autoptr(GRegex) plus = g_regex_new(OUTERMOST "\\.\\+(?!\\+)", 0, 0, nullptr);
    g_autoptr(GRegex) gap = g_regex_new(OUTERMOST "\\.\\*(?!\\+)\\??", 0, 0, nullptr);
    g_autofree char *starred = g_regex_replace_literal(plus, typed, -1, 0, "..*", 0, nullptr);
    g_auto(GStrv) alternatives = g_regex_split_simple(OUTERMOST "\\|", starred, 0, 0);
    GString *quick = g_string_new(nullptr);
    for (char **alternative = alternatives; *alternative != nullptr; alternative++) {
        g_auto(GStrv) pieces = g_regex_split(gap, *alternative, 0);
        g_string_append(quick, alternative > alternatives ? "|" : "");
        if (*pieces != nullptr)
            join_pieces(quick, pieces, alternatives[1] == nullptr, plain);
    }
    return g_string_free(quick, false);
}

#include "report/analysis/stages/command_pattern.h"

#include <string.h>

#define PLAIN_NAME "\\w([\\w.-]|\\+\\+)*+"

enum { DISTINCTIVE_LENGTH = 4 };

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

/* Whether `tool` is `name`, with any target and version: x86_64-linux-gnu-g++-12 is g++. */
static bool is_called(const char *tool, const char *name)
{
    const char *found = g_strrstr(tool, name);
    if (found == nullptr)
        return false;
    const char *version = found + strlen(name);
    bool follows_target = found > tool && found[-1] == '-' && strchr(tool, '-') < found - 1;
    return (found == tool || follows_target) && version[strspn(version, "-.0123456789")] == '\0';
}

static bool add_programs(CommandPattern *pattern, const char *name, GHashTable *tools)
{
    bool any = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tools);
    for (void *tool; g_hash_table_iter_next(&iterator, &tool, nullptr);) {
        if (is_called(tool, name)) {
            g_hash_table_add(pattern->programs, tool);
            any = true;
        }
    }
    return any;
}

/* Returns an expression for the names that are no program's, such as a script's or a goal's, or
 * null. A short one must be a whole word, so that "cc" finds neither gcc nor main.cc. */
static char *read_names(CommandPattern *pattern, const char *typed, GHashTable *tools)
{
    g_auto(GStrv) names = g_strsplit(typed, "|", -1);
    g_autoptr(GString) words = g_string_new(nullptr);
    for (char **name = names; *name != nullptr; name++) {
        if (add_programs(pattern, *name, tools))
            continue;
        if (strlen(*name) >= DISTINCTIVE_LENGTH && strchr(*name, '+') == nullptr)
            g_string_append_printf(words, "|%s", *name);
        else
            g_string_append_printf(words, "|(?<![[:alnum:].])\\Q%s\\E(?![[:alpha:]+])", *name);
    }
    return words->len > 0 ? g_strdup(words->str + 1) : nullptr;
}

/* In "g++ .*-O2", nobody means a possessive run of g's. */
static char *escape_pluses(const char *typed)
{
    g_autoptr(GRegex) pluses =
        g_regex_new("(?:\\\\Q.*?\\\\E|\\\\.)(*SKIP)(*FAIL)|([a-z])\\+\\+", 0, 0, nullptr);
    return g_regex_replace(pluses, typed, -1, 0, "\\1[+][+]", 0, nullptr) ?: g_strdup(typed);
}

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

/* People write "A, then B, then C" as .*A.*B.*C, on which a backtracking engine tries every A with
 * every B. The first A, and the first B after it, are all that need trying. */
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

bool command_pattern_init(CommandPattern *pattern, const char *typed, GHashTable *tools,
                          GError **error)
{
    *pattern = (CommandPattern){.programs = g_hash_table_new(nullptr, nullptr)};
    bool is_plain = g_regex_match_simple("^" PLAIN_NAME "(\\|" PLAIN_NAME ")*+$", typed, 0, 0);
    g_autofree char *text = is_plain ? read_names(pattern, typed, tools) : escape_pluses(typed);
    if (text == nullptr)
        return true;
    /* An error should quote what the user knows. */
    g_autoptr(GRegex) checked = g_regex_new(text, 0, 0, error);
    g_autofree char *quick = checked != nullptr ? pattern_with_quick_gaps(text) : nullptr;
    pattern->text = quick != nullptr ? g_regex_new(quick, G_REGEX_OPTIMIZE, 0, error) : nullptr;
    return pattern->text != nullptr;
}

void command_pattern_clear(CommandPattern *pattern)
{
    g_clear_pointer(&pattern->programs, g_hash_table_unref);
    g_clear_pointer(&pattern->text, g_regex_unref);
}

#include "collectors/declared/make_rules.h"

#include <string.h>

#include "base/word_lists.h"
#include "toolchains/dependency_options.h"

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

/* The length of the line ending at `at`, or 0. */
static size_t newline_length(const char *at)
{
    return at[0] == '\n' ? 1 : at[0] == '\r' && at[1] == '\n' ? 2 : 0;
}

static const char *skip_blanks(const char *at)
{
    while (is_blank(*at) || (*at == '\\' && newline_length(at + 1) > 0))
        at += *at == '\\' ? 1 + newline_length(at + 1) : 1;
    return at;
}

static const char *skip_line(const char *at)
{
    for (bool escaped = false; *at != '\0' && (*at != '\n' || escaped); at++)
        escaped = *at == '\r' ? escaped : *at == '\\' && !escaped;
    return at;
}

/* Backslashes are plain, except before a character that would end the word. There each pair stands
 * for one, and an odd one makes that character plain. */
static const char *read_backslashes(const char *at, GString *word)
{
    size_t count = strspn(at, "\\");
    const char *next = at + count;
    bool continues = newline_length(next) > 0 && count % 2 == 1;
    bool escapes = *next != '\0' && strchr(" \t#:", *next) != nullptr;
    g_string_append_len(word, at, (gssize)(escapes || continues ? count / 2 : count));
    if (!escapes || count % 2 == 0)
        return next - continues;
    g_string_append_c(word, *next);
    return next + 1;
}

/* Compilers do not escape a colon in a name, so the one that ends the targets is the first that
 * also ends its word. */
static bool ends_targets(const char *at)
{
    size_t colons = at[0] != ':' ? 0 : at[1] != ':' ? 1 : 2;
    const char *next = at + colons;
    return colons > 0 && (*next == '\0' || strchr(" \t\r\n|", *next) != nullptr ||
                          (*next == '\\' && newline_length(next + 1) > 0));
}

static const char *read_word(const char *at, bool is_target, GString *word)
{
    g_string_truncate(word, 0);
    while (*at != '\0' && *at != '\n' && *at != '#' && !is_blank(*at) &&
           !(*at == '\\' && newline_length(at + 1) > 0) && !(is_target && ends_targets(at))) {
        if (*at == '\\') {
            at = read_backslashes(at, word);
        } else {
            g_string_append_c(word, *at);
            at += at[0] == '$' && at[1] == '$' ? 2 : 1;
        }
    }
    return at;
}

typedef struct {
    GString *targets;
    GString *prerequisites;
    GString *word;
} Rule;

/* Returns the end of the line. Unless that is a rule, it leaves no prerequisites. */
static const char *read_line(const char *at, Rule *rule)
{
    GString *word = rule->word, *list = g_string_truncate(rule->targets, 0);
    g_string_truncate(rule->prerequisites, 0);
    if (*at == '\t')
        return skip_line(at); /* a recipe */
    for (at = skip_blanks(at); *at != '\0' && *at != '\n' && *at != '#' && *at != '|';
         at = skip_blanks(at)) {
        bool is_target = list == rule->targets;
        if (is_target && ends_targets(at)) {
            at += strspn(at, ":");
            list = rule->prerequisites;
            continue;
        }
        at = read_word(at, is_target, word);
        if (word->len <= strlen("::=") && is_listed(word->str, "= += := ::= ?= != ;")) {
            /* A variable, which may be a target's own; or a recipe. */
            if (*word->str != ';')
                g_string_truncate(rule->prerequisites, 0);
            break;
        }
        bool is_file =
            !is_module_name(word->str) && !(is_target && is_listed(word->str, ".PHONY &"));
        if (word->len > 0 && is_file)
            g_string_append_len(list, word->str, (gssize)word->len + 1);
    }
    return skip_line(at);
}

void make_rules_parse(const char *text, RuleHandler *handle, void *data)
{
    g_autoptr(GString) targets = g_string_new(nullptr), prerequisites = g_string_new(nullptr);
    g_autoptr(GString) word = g_string_new(nullptr);
    for (const char *at = text; *at != '\0'; at += *at == '\n') {
        at = read_line(at, &(Rule){targets, prerequisites, word});
        if (targets->len > 0 && prerequisites->len > 0)
            handle(data, (Strings){targets->str, targets->len},
                   (Strings){prerequisites->str, prerequisites->len});
    }
}

#include "toolchains/response_syntax.h"

#include <string.h>

#define BLANKS " \t\r\n\f\v"

/* A quote that is never closed runs to the end. */
static void split_at_blanks(const ResponseSyntax *syntax, const char *at, GString *words)
{
    while (*(at += strspn(at, BLANKS)) != '\0') {
        if (syntax->has_comments && *at == '#') {
            at += strcspn(at, "\r\n");
            continue;
        }
        for (char quote = 0; *at != '\0' && (quote != 0 || strchr(BLANKS, *at) == nullptr);) {
            if (*at == '\\' && at[1] != '\0')
                at = syntax->unescape(at, quote, words);
            else if (quote != 0 ? *at == quote : strchr(syntax->quotes, *at) != nullptr)
                quote = (char)(quote ^ *at++);
            else
                g_string_append_c(words, *at++);
        }
        g_string_append_c(words, '\0');
    }
}

/* Unlike in a shell, a backslash protects any character, also between single quotes. */
static const char *unescape_gnu(const char *at, char, GString *words)
{
    g_string_append_c(words, at[1]);
    return at + 2;
}

/* A backslash is special only between quotes, where it can also continue a line. */
static const char *unescape_java(const char *at, char quote, GString *words)
{
    static const char LETTERS[] = "nrtf", CONTROLS[] = "\n\r\t\f";
    if (quote == 0) {
        g_string_append_c(words, '\\');
        return at + 1;
    }
    if (at[1] == '\n' || at[1] == '\r')
        return at + 1 + strspn(at + 1, BLANKS);
    const char *letter = strchr(LETTERS, at[1]);
    g_string_append_c(words, letter != nullptr ? CONTROLS[letter - LETTERS] : at[1]);
    return at + 2;
}

/* Backslashes are special only before a quote: each pair is one, and an odd one protects it. */
static const char *unescape_windows(const char *at, char, GString *words)
{
    size_t count = strspn(at, "\\");
    bool before_quote = at[count] == '"';
    g_string_append_len(words, at, (gssize)(before_quote ? count / 2 : count));
    if (before_quote && count % 2 == 1)
        g_string_append_c(words, at[count++]);
    return at + count;
}

static void add_word(const char *word, GString *words)
{
    g_string_append_c(g_string_append(words, word), '\0');
}

/* The go command writes one argument a line. Before Go 1.27 it escapes newlines and backslashes;
 * since then it quotes as for GCC. */
static void add_go_line(const char *line, GString *words)
{
    if (*line == '"' || *line == '\'') {
        split_at_blanks(&GNU_SYNTAX, line, words);
        return;
    }
    for (; *line != '\0'; line++) {
        bool is_escape = *line == '\\' && line[1] != '\0';
        line += is_escape;
        g_string_append_c(words, is_escape && *line == 'n' ? '\n' : *line);
    }
    g_string_append_c(words, '\0');
}

/* A verb, a blank, and the rest of the line. */
static void add_go_import(const char *line, GString *words)
{
    const char *blank = strchr(line, ' ');
    if (*line == '#' || blank == nullptr)
        return;
    g_string_append_c(g_string_append_len(words, line, blank - line), '\0');
    add_word(blank + 1, words);
}

void response_split(const ResponseSyntax *syntax, const char *at, GString *words)
{
    if (syntax->add_line == nullptr) {
        split_at_blanks(syntax, at, words);
        return;
    }
    while (*at != '\0') {
        size_t length = strcspn(at, "\n");
        g_autofree char *line = g_strndup(at, length - (length > 0 && at[length - 1] == '\r'));
        syntax->add_line(line, words);
        at += length + (at[length] == '\n');
    }
}

const ResponseSyntax GNU_SYNTAX = {"'\"", unescape_gnu, .nests = true};
const ResponseSyntax WINDOWS_SYNTAX = {"\"", unescape_windows, .nests = true};
const ResponseSyntax JAVA_SYNTAX = {"'\"", unescape_java, .has_comments = true};
const ResponseSyntax RUST_SYNTAX = {.add_line = add_word};
const ResponseSyntax GO_SYNTAX = {.add_line = add_go_line, .nests = true};
const ResponseSyntax GO_IMPORTS_SYNTAX = {.add_line = add_go_import};

#include "toolchains/response_syntax.h"

#include <string.h>

#define BLANKS " \t\r\n\f\v"

/* Takes the backslash at `at`, inside `quote` or 0, and returns where the word goes on. */
typedef const char *Unescape(const char *at, char quote, GString *words);

/* Blanks part words, except between `quotes`. A quote that is never closed runs to the end. */
static void split_at_blanks(const char *at, GString *words, const char *quotes, Unescape *unescape,
                            bool has_comments)
{
    while (*(at += strspn(at, BLANKS)) != '\0') {
        if (has_comments && *at == '#') {
            at += strcspn(at, "\r\n");
            continue;
        }
        for (char quote = 0; *at != '\0' && (quote != 0 || strchr(BLANKS, *at) == nullptr);) {
            if (*at == '\\' && at[1] != '\0')
                at = unescape(at, quote, words);
            else if (quote != 0 ? *at == quote : strchr(quotes, *at) != nullptr)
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

static void split_gnu(const char *text, GString *words)
{
    split_at_blanks(text, words, "'\"", unescape_gnu, false);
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

static void split_java(const char *text, GString *words)
{
    split_at_blanks(text, words, "'\"", unescape_java, true);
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

static void split_windows(const char *text, GString *words)
{
    split_at_blanks(text, words, "\"", unescape_windows, false);
}

static void split_lines(const char *at, GString *words, void (*add)(const char *, GString *))
{
    while (*at != '\0') {
        size_t length = strcspn(at, "\n");
        g_autofree char *line = g_strndup(at, length - (length > 0 && at[length - 1] == '\r'));
        add(line, words);
        at += length + (at[length] == '\n');
    }
}

static void add_word(const char *word, GString *words)
{
    g_string_append_c(g_string_append(words, word), '\0');
}

static void split_rust(const char *text, GString *words)
{
    split_lines(text, words, add_word);
}

/* The go command writes one argument a line. Before Go 1.27 it escapes newlines and backslashes;
 * since then it quotes as for GCC. */
static void add_go_line(const char *line, GString *words)
{
    if (*line == '"' || *line == '\'') {
        split_gnu(line, words);
        return;
    }
    g_autofree char *word = g_strcompress(line);
    add_word(word, words);
}

static void split_go(const char *text, GString *words)
{
    split_lines(text, words, add_go_line);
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

static void split_go_imports(const char *text, GString *words)
{
    split_lines(text, words, add_go_import);
}

const ResponseSyntax GNU_SYNTAX = {split_gnu, .nests = true};
const ResponseSyntax WINDOWS_SYNTAX = {split_windows, .nests = true};
const ResponseSyntax RUST_SYNTAX = {split_rust, .nests = false};
const ResponseSyntax JAVA_SYNTAX = {split_java, .nests = false};
const ResponseSyntax GO_SYNTAX = {split_go, .nests = true};
const ResponseSyntax GO_IMPORTS_SYNTAX = {split_go_imports, .nests = false};

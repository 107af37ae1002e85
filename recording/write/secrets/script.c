#include "recording/write/secrets/script.h"

static void put(Script *script, char c, size_t origin)
{
    script->origins[script->size] = (uint32_t)origin;
    script->words[script->size++] = c;
}

static bool in_word(const Script *script)
{
    return script->size > 0 && script->words[script->size - 1] != '\0';
}

static void end_word(Script *script)
{
    if (in_word(script))
        put(script, '\0', 0);
}

static void end_command(Script *script)
{
    end_word(script);
    put(script, *COMMAND_END, 0);
    end_word(script);
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* Copies the quoted text that starts at `at`, and returns the offset after it. */
static size_t put_quoted(Script *script, const char *text, size_t at)
{
    char quote = text[at++];
    for (; text[at] != '\0' && text[at] != quote; at++) {
        at += quote == '"' && text[at] == '\\' && text[at + 1] != '\0' &&
              strchr("\"\\$`", text[at + 1]) != nullptr;
        put(script, text[at], at);
    }
    at += text[at] != '\0';
    /* What follows a string in JSON or Python is no part of it. */
    size_t punctuation = strspn(text + at, ",]}");
    if (punctuation > 0)
        end_word(script);
    return at + punctuation;
}

Script script_split(const char *text, bool is_code)
{
    /* At worst, each character is an operator, which becomes a word. */
    size_t capacity = 2 * strlen(text) + 2;
    Script script = {.words = g_malloc(capacity), .origins = g_new(uint32_t, capacity)};
    bool in_comment = false;
    for (size_t at = 0; text[at] != '\0';) {
        char c = text[at++];
        switch (c) {
        case '\'':
        case '"':
            if (!in_comment)
                at = put_quoted(&script, text, at - 1);
            break;
        case '\\':
            if (text[at] != '\0' && text[at++] != '\n')
                put(&script, text[at - 1], at - 1);
            break;
        case '\n':
            in_comment = false;
            end_command(&script);
            break;
        case ' ':
        case '\t':
        case '\r':
            end_word(&script);
            break;
        default:
            in_comment |= c == '#' && is_code && !in_word(&script);
            if (is_code && !g_ascii_isalnum(c) && strchr(";&|()`", c) != nullptr)
                end_command(&script);
            else if ((c == '[' || c == '{') && is_quote(text[at]))
                end_word(&script);
            else
                put(&script, c, at - 1);
        }
    }
    end_word(&script);
    return script;
}

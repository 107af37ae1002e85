#include "toolchains/declared/ninja_text.h"

#include <string.h>

const char *ninja_skip_blanks(const char *at)
{
    while (true) {
        if (*at == ' ')
            at++;
        else if (at[0] == '$' && at[1] == '\n')
            at += 2;
        else if (at[0] == '$' && at[1] == '\r' && at[2] == '\n')
            at += 3;
        else
            return at;
    }
}

static const char *skip_letters(const char *at, bool with_dots)
{
    while (g_ascii_isalnum(*at) || *at == '_' || *at == '-' || (with_dots && *at == '.'))
        at++;
    return at;
}

const char *ninja_skip_name(const char *at)
{
    return skip_letters(at, true);
}

const char *ninja_skip_text(const char *at)
{
    while (*(at += strcspn(at, "$\n")) == '$')
        at += at[1] == '\0' ? 1 : at[1] == '\r' && at[2] == '\n' ? 3 : 2;
    return at;
}

const char *ninja_skip_empty_lines(const char *at)
{
    while (true) {
        const char *end = at + strspn(at, " \r");
        end = *end == '#' ? strchrnul(end, '\n') : end;
        if (*end != '\n')
            return *end == '\0' ? end : at;
        at = end + 1;
    }
}

/* `at` follows a $. */
static const char *expand_escape(const char *at, NinjaLookup *lookup, void *data, GString *out)
{
    at += at[0] == '\r' && at[1] == '\n';
    if (*at == '\n')
        return at + 1 + strspn(at + 1, " ");
    if (*at == '$' || *at == ' ' || *at == ':' || *at == '^') {
        g_string_append_c(out, *at == '^' ? '\n' : *at);
        return at + 1;
    }
    bool has_braces = *at == '{';
    const char *name = at + has_braces, *end = skip_letters(name, has_braces);
    if (end == name || (has_braces && *end != '}'))
        return nullptr;
    return lookup(data, name, (size_t)(end - name), out) ? end + has_braces : nullptr;
}

const char *ninja_expand(const char *at, bool is_path, NinjaLookup *lookup, void *data,
                         GString *out)
{
    while (at != nullptr) {
        size_t plain = strcspn(at, is_path ? "$\r\n :|" : "$\r\n");
        g_string_append_len(out, at, (gssize)plain);
        at += plain;
        if (*at != '$')
            break;
        at = expand_escape(at + 1, lookup, data, out);
    }
    return at;
}

void ninja_canonicalize(GString *path)
{
    char *start = path->str + (path->str[0] == '/'), *end = start;
    size_t depth = 0; /* of the names that a ".." can take back */
    for (const char *name = start; *name != '\0';) {
        size_t length = (size_t)(strchrnul(name, '/') - name);
        const char *next = name + length + (name[length] == '/');
        bool is_up = length == 2 && name[0] == '.' && name[1] == '.';
        if (is_up && depth > 0) {
            depth--;
            end = memrchr(start, '/', (size_t)(end - start)) ?: start;
        } else if (length > 1 || (length == 1 && *name != '.')) {
            depth += !is_up;
            if (end > start)
                *end++ = '/';
            end = (char *)memmove(end, name, length) + length;
        }
        name = next;
    }
    g_string_truncate(path, (size_t)(end - path->str));
    if (path->len == 0)
        g_string_append_c(path, '.');
}

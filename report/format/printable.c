#include "report/format/printable.h"

#include <string.h>

static bool is_harmless(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *printable(const char *text, bool unicode)
{
    GString *out = g_string_new(nullptr);
    while (*text != '\0') {
        gunichar character = g_utf8_get_char_validated(text, -1);
        bool valid = g_unichar_validate(character);
        const char *next = valid ? g_utf8_next_char(text) : text + 1;
        if (g_ascii_isprint(*text) || (valid && unicode && is_harmless(character)))
            g_string_append_len(out, text, next - text);
        else if (*text == '\n' || *text == '\t')
            g_string_append(out, *text == '\n' ? "\\n" : "\\t");
        else if (next == text + 1)
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text);
        else
            g_string_append_printf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
        text = next;
    }
    return g_string_free(out, false);
}

static int character_width(const char *text)
{
    if (g_ascii_isprint(*text))
        return 1;
    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int printable_width(const char *text)
{
    int width = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

const char *printable_fitting(const char *text, int width)
{
    while (*text != '\0' && (width -= character_width(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

char *printable_within(const char *text, bool unicode, int width, const char *ellipsis)
{
    g_autofree char *safe = printable(text, unicode);
    int excess = printable_width(safe) - width;
    if (excess <= 0)
        return g_steal_pointer(&safe);
    /* The end of a path says more than its start. */
    const char *head_end = printable_fitting(safe, (width - printable_width(ellipsis)) / 3);
    const char *tail = head_end;
    for (excess += printable_width(ellipsis); excess > 0 && *tail != '\0';
         tail = g_utf8_next_char(tail))
        excess -= character_width(tail);
    return g_strdup_printf("%.*s%s%s", (int)(head_end - safe), safe, ellipsis, tail);
}

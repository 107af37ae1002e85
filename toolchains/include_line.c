#include "toolchains/include_line.h"

#include <string.h>

enum { YEAR_DIGITS = 4 };

static const char *const CONDITION_MARKS[] = {
    [INCLUDED_ALWAYS] = "", [INCLUDED_MAYBE] = "?", [INCLUDED_UNLIKELY] = "!"};

void include_line_append(GString *text, const IncludeLine *line)
{
    g_string_append(text, CONDITION_MARKS[line->condition]);
    if (line->standard > 0)
        g_string_append_printf(text, "%d", line->standard);
    g_string_append(text, line->is_next ? "+" : "");
    g_string_append(text, line->follows_define ? "#" : "");
    g_string_append_c(text, line->is_angled ? '<' : '"');
    g_string_append_len(text, line->name, (gssize)line->name_length);
    g_string_append_c(text, line->is_angled ? '>' : '"');
}

IncludeLine include_line_parse(const char *text)
{
    IncludeLine line = {.condition = *text == '?'   ? INCLUDED_MAYBE
                                     : *text == '!' ? INCLUDED_UNLIKELY
                                                    : INCLUDED_ALWAYS};
    text += line.condition != INCLUDED_ALWAYS;
    for (int i = 0; i < YEAR_DIGITS && g_ascii_isdigit(*text); i++)
        line.standard = line.standard * 10 + g_ascii_digit_value(*text++);
    line.is_next = *text == '+';
    text += line.is_next;
    line.follows_define = *text == '#';
    text += line.follows_define;
    line.is_angled = *text == '<';
    line.name = text + (line.is_angled || *text == '"');
    line.name_length = line.name > text ? strcspn(line.name, line.is_angled ? ">" : "\"") : 0;
    return line;
}

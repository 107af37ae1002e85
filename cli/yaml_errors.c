#include "cli/yaml_errors.h"

#include <string.h>

#include "base/error.h"

#define NO_BREAK_SPACE "\u00a0"

const char *yaml_pasting_fault(const char *text)
{
    static const char *const CURLY_QUOTES[] = {"\u2018", "\u201c", "\u201e"};
    text += strspn(text, " -");
    if (g_str_has_prefix(text, NO_BREAK_SPACE) || g_str_has_suffix(text, NO_BREAK_SPACE) ||
        strstr(text, ":" NO_BREAK_SPACE) != nullptr)
        return "this line has a no-break space; type a plain one in its place";
    for (size_t i = 0; i < G_N_ELEMENTS(CURLY_QUOTES); i++) {
        if (g_str_has_prefix(text, CURLY_QUOTES[i]))
            return "this line has curly quotes; type straight ones in their place";
    }
    return g_str_has_prefix(text, "```") ? "this line is a Markdown fence; remove it" : nullptr;
}

/* A typing mistake that YAML reads as something else, or null. */
static const char *typing_fault(const char *line)
{
    if (g_regex_match_simple("^[ -]*[a-z_]+:[^ \\r]", line, G_REGEX_RAW, 0))
        return "put a space after the ':'";
    if (g_regex_match_simple("(^|[:{,]) *\\*([^\\w]|$)", line, G_REGEX_RAW, 0))
        return "put quotes around text that starts with '*'";
    return nullptr;
}

static size_t line_of_offset(const GString *bytes, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < MIN(offset, bytes->len); i++)
        line += bytes->str[i] == '\n';
    return line;
}

bool yaml_fail_to_parse(const yaml_parser_t *parser, const char *path, const GString *bytes,
                        GError **error)
{
    if (parser->error == YAML_READER_ERROR)
        return fail(error, "%s:%zu: %s; save the file as plain UTF-8 text", path,
                    line_of_offset(bytes, parser->problem_offset), parser->problem);
    /* libyaml calls a tab only a "character that cannot start any token". */
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
        return fail(error, "%s:%zu: YAML does not allow a tab here; indent with spaces", path,
                    parser->mark.line + 1);

    /* A faulty line may parse as text, so that libyaml only fails on a later one. */
    size_t line = parser->problem_mark.line + 1;
    g_auto(GStrv) lines = g_strsplit(bytes->str, "\n", (int)line + 1);
    for (size_t i = 0; i < line && lines[i] != nullptr; i++) {
        lines[i][strcspn(lines[i], "#")] = '\0';
        const char *fault = yaml_pasting_fault(lines[i]);
        /* More than one line back, such a line has parsed, so it is no mistake. */
        if (fault == nullptr && i + 2 >= line)
            fault = typing_fault(lines[i]);
        if (fault != nullptr)
            return fail(error, "%s:%zu: %s", path, i + 1, fault);
    }
    if (parser->context == nullptr)
        return fail(error, "%s:%zu: %s; check the indentation, and quote text that has ': ' in it",
                    path, line, parser->problem);
    return fail(error, "%s:%zu: %s, %s that starts on line %zu", path, line, parser->problem,
                parser->context, parser->context_mark.line + 1);
}

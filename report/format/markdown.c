#include "report/format/document.h"

#include <string.h>

#include "report/format/printable.h"
#include "report/format/units.h"

/* Longer text is a command line or a path that nobody would read to its end. */
enum { MAX_CELL_WIDTH = 200, MAX_SENTENCE_WIDTH = 2000 };
/* GitHub drops a step's summary over 1 MiB. A report, a comparison and a check must fit in one. */
enum { MAX_DOCUMENT_BYTES = 320 << 10, MIN_BLOCK_ROOM_BYTES = 4096 };

/* Whether the character at `at` could start markup, a link, an emoji or a list. */
static bool is_markup(const char *text, const char *at)
{
    if (strchr("\\`*_[]<>|&~#$@", *at) != nullptr)
        return true;
    if (*at == ':')
        return at[1] != ' ' && at[1] != '\0';
    if (*at == '.' && at - text >= 3 && g_ascii_strncasecmp(at - 3, "www", 3) == 0)
        return true;
    if (*at == '.' || *at == ')')
        return at > text && at == text + strspn(text, "0123456789") && at[1] == ' ';
    return at == text && strchr("+-=", *at) != nullptr && at[1] != '\0' && !g_ascii_isdigit(at[1]);
}

static void append_escaped(GString *out, const char *raw, int max_width)
{
    g_autofree char *trimmed = g_strstrip(printable(raw, true));
    g_autofree char *text = printable_within(trimmed, true, max_width, "…");
    for (const char *at = text; *at != '\0'; at++) {
        if (is_markup(text, at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

static void append_table(GString *out, const Block *table)
{
    for (size_t row = 0; row < table_row_count(table); row++) {
        g_string_append(out, row > 0 ? "\n|" : "|");
        for (size_t i = 0; i < table->column_count; i++) {
            const char *cell = table_cell(table, row, i);
            g_string_append_c(out, ' ');
            for (; i == 0 && *cell == ' '; cell++)
                g_string_append(out, "&nbsp;");
            append_escaped(out, cell, MAX_CELL_WIDTH);
            g_string_append(out, " |");
        }
        for (size_t i = 0; row == 0 && i < table->column_count; i++)
            g_string_append_printf(out, "%s%s|", i == 0 ? "\n|" : "",
                                   table->columns[i].fit == FIT_FIGURE ? "--:" : ":--");
    }
}

static void append_sentence(GString *out, const Block *block)
{
    bool title = block->type == BLOCK_TITLE;
    bool bold = !title && (block->tone == TONE_STRONG || block->tone == TONE_BAD);
    g_autoptr(GString) text = g_string_new(block->text);
    /* Markdown would run a title's phrases together. */
    if (title)
        g_string_replace(text, "   ", " · ", 0);
    for (size_t i = 0; block->type == BLOCK_BARS && i < block->bars->len; i++) {
        const Bar *bar = &g_array_index(block->bars, Bar, i);
        g_string_append_printf(text, "%s%s %s", i > 0 ? " · " : "", bar->label,
                               show_percent(bar->share).text);
    }
    g_string_append(out, title ? "### " : block->type == BLOCK_DETAIL ? "- " : "");
    g_string_append(out, bold ? "**" : "");
    append_escaped(out, text->str, MAX_SENTENCE_WIDTH);
    g_string_append(out, bold ? "**" : "");
}

/* Unlike a fence, an indented block cannot be closed by its own text. */
static void append_code(GString *out, const Block *block)
{
    g_autofree char *line = printable(block->text, true);
    g_string_append_printf(out, "    %s", line);
}

/* A block may take half of the room that is left, so that a long one never crowds out the rest. */
static void shorten_block(GString *out, size_t start)
{
    size_t room = (MAX_DOCUMENT_BYTES - start) / 2, dropped = 0;
    if (out->len - start <= room)
        return;
    const char *end = memrchr(out->str + start, '\n', room) ?: out->str + start - (start > 0);
    for (const char *at = end; (at = strchr(at + 1, '\n')) != nullptr;)
        dropped++;
    g_string_append_printf(g_string_truncate(out, (size_t)(end - out->str)),
                           "\n\n*%s more line%s left out, for size.*\n",
                           show_exact((int64_t)dropped).text, plural((int64_t)dropped));
}

char *document_as_markdown(const Document *document)
{
    GString *out = g_string_new(nullptr);
    BlockType previous = BLOCK_TITLE;
    for (size_t i = 0; i < document->len; i++) {
        const Block *block = &g_array_index(document, Block, i);
        if (!block_is_shown(block))
            continue;
        if (out->len > 0 && !(block_is_attached(block) && block->type == previous))
            g_string_append_c(out, '\n');
        previous = block->type;
        size_t start = out->len;
        if (start > MAX_DOCUMENT_BYTES - MIN_BLOCK_ROOM_BYTES)
            return g_string_free(g_string_append(out, "\n*The rest is left out, for size.*\n"),
                                 false);
        if (block->type == BLOCK_TABLE)
            append_table(out, block);
        else if (block->type == BLOCK_CODE)
            append_code(out, block);
        else
            append_sentence(out, block);
        g_string_append_c(out, '\n');
        shorten_block(out, start);
    }
    return g_string_free(out, false);
}

#include "report/format/document.h"

#include <string.h>

#include "report/format/html/terms.h"
#include "report/format/printable.h"
#include "report/format/units.h"

/* A table with more columns gets the page's whole width, and another layout on a phone. */
enum { SHORT_TABLE_COLUMNS = 3 };
/* A longer command would fill a phone's screen in the title's large type. */
enum { SHORT_SUBJECT_BYTES = 64 };

static const char *const TONE_CLASSES[] = {[TONE_PLAIN] = "plain",
                                           [TONE_STRONG] = "strong",
                                           [TONE_FAINT] = "faint",
                                           [TONE_PATH] = "faint",
                                           [TONE_BAD] = "bad"};
static const char *const FIT_CLASSES[] = {
    [FIT_NAME] = "name", [FIT_FIGURE] = "figure", [FIT_WORD] = "word", [FIT_REMARK] = "remark"};

void html_write_text(FILE *stream, const char *text)
{
    g_autofree char *safe = printable(text, true);
    g_autofree char *escaped = g_markup_escape_text(safe, -1);
    fputs(escaped, stream);
}

static void write_element(FILE *stream, const char *tag, const char *class, const char *text)
{
    fprintf(stream, "<%s class=\"%s\">", tag, class);
    html_write_text(stream, text);
    fprintf(stream, "</%s>", tag);
}

/* Explains those of its headings that are our own words, the first time that each appears. */
static void write_terms(FILE *stream, const Block *table, unsigned *explained)
{
    static const char *const HEADINGS[] = {"weighted", "bound"};
    for (size_t n = 0; n < G_N_ELEMENTS(HEADINGS); n++) {
        for (size_t i = 0; i < table->column_count && !(*explained & 1U << n); i++) {
            if (!g_str_equal(table_cell(table, 0, i), HEADINGS[n]))
                continue;
            fprintf(stream, "\n<p class=\"hint\"><dfn>%s</dfn>: %s.</p>", HEADINGS[n],
                    term_meaning(HEADINGS[n]));
            *explained |= 1U << n;
        }
    }
}

/* A phone has no room for the row of headings, so it shows each cell with its own. */
static void write_cell(FILE *stream, const Block *table, size_t row, size_t column)
{
    const char *text = table_cell(table, row, column);
    const char *tag = row == 0 && *text != '\0' ? "th" : "td";
    fprintf(stream, "<%s class=\"%s\" data-heading=\"", tag,
            FIT_CLASSES[table->columns[column].fit]);
    html_write_text(stream, table_cell(table, 0, column));
    fputs("\">", stream);
    html_write_text(stream, text);
    fprintf(stream, "</%s>", tag);
}

static void write_table(FILE *stream, const Block *table)
{
    fputs("<div class=\"scroller\" tabindex=\"0\" role=\"group\" aria-label=\"", stream);
    html_write_text(stream, table_cell(table, 0, 0));
    fprintf(stream, "\"><table class=\"%s\">\n",
            table->column_count <= SHORT_TABLE_COLUMNS ? "short" : "long");
    for (size_t row = 0; row < table_row_count(table); row++) {
        fputs("<tr>", stream);
        for (size_t i = 0; i < table->column_count; i++)
            write_cell(stream, table, row, i);
        fputs("</tr>\n", stream);
    }
    fputs("</table></div>", stream);
}

static void write_bars(FILE *stream, const GArray *array)
{
    const Bar *bars = (const Bar *)array->data;
    fputs("<div class=\"shares\">", stream);
    for (size_t i = 0; i < array->len; i++)
        fprintf(stream, "<span style=\"width: %.2f%%; background: var(--%s)\"></span>",
                100 * bars[i].share, bars[i].label);
    fputs("</div>\n<dl class=\"terms\">", stream);
    for (size_t i = 0; i < array->len; i++) {
        fprintf(stream, "<dt><span class=\"swatch\" style=\"background: var(--%s)\"></span>%s ",
                bars[i].label, bars[i].label);
        write_element(stream, "b", "plain", show_percent(bars[i].share).text);
        fprintf(stream, "</dt><dd>%s</dd>", term_meaning(bars[i].label) ?: "");
    }
    fputs("</dl>", stream);
}

/* Our sentences put a command between backticks. One that has a backtick anywhere else quotes the
 * user's own, and stays as it is. page/dom.js has the same rule. */
static void write_prose(FILE *stream, const char *text)
{
    bool has_code = strchr(text, '`') != nullptr &&
                    g_regex_match_simple("^(?:[^`]|(?<![^ ])`[^` ][^`]*`(?![^ .,;:]))*+$", text,
                                         G_REGEX_RAW, 0);
    g_auto(GStrv) parts = g_strsplit(text, "`", has_code ? -1 : 1);
    for (size_t i = 0; parts[i] != nullptr; i++) {
        fputs(i % 2 == 1 ? "<code>" : "", stream);
        html_write_text(stream, parts[i]);
        fputs(i % 2 == 1 ? "</code>" : "", stream);
    }
}

/* A link leads to what only the scripts can show, so they are the ones to reveal it. */
static void write_sentence(FILE *stream, const Block *block)
{
    const char *tag = block->type == BLOCK_DETAIL ? "li" : "p";
    fprintf(stream, "<%s class=\"%s\">", tag, TONE_CLASSES[block->tone]);
    write_prose(stream, block->text);
    if (block->link != nullptr)
        fprintf(stream, " <a href=\"#%s\" hidden>Show the %s</a>", block->link,
                g_str_has_prefix(block->link, "job=") ? "job" : "evidence");
    fprintf(stream, "</%s>", tag);
}

static void write_block(FILE *stream, const Block *block)
{
    if (block->type == BLOCK_TABLE)
        write_table(stream, block);
    else if (block->type == BLOCK_BARS)
        write_bars(stream, block->bars);
    else if (block->type == BLOCK_CODE)
        write_element(stream, "pre", "code", block->text);
    else
        write_sentence(stream, block);
    fputc('\n', stream);
}

/* A terminal's title sets its parts apart with three spaces. The first part is the subject: a
 * command, or a sentence if it is the only part. */
static void write_title(FILE *stream, const char *title)
{
    g_auto(GStrv) parts = g_strsplit(title, "   ", -1);
    bool is_long = g_strv_length(parts) > 1 && strlen(parts[0]) > SHORT_SUBJECT_BYTES;
    fputs(is_long ? "<h1 class=\"lengthy\">" : "<h1>", stream);
    for (size_t i = 0; parts[i] != nullptr; i++) {
        write_element(stream, "span", i == 0 ? "subject" : "fact", parts[i]);
        fputc(' ', stream);
    }
    fputs("</h1>\n", stream);
}

/* A card is a paragraph or a table, with the bars and details that follow it. Details that follow
 * the title are its subtitle. */
static size_t write_card(FILE *stream, const Block *blocks, size_t count, unsigned *explained)
{
    bool wide = blocks->type == BLOCK_TABLE && blocks->column_count > SHORT_TABLE_COLUMNS;
    bool in_list = false;
    size_t i = 0;
    fprintf(stream, "<section class=\"%s\">\n",
            blocks->type == BLOCK_DETAIL ? "subtitle"
            : wide                       ? "wide"
                                         : "narrow");
    do {
        if (in_list != (blocks[i].type == BLOCK_DETAIL))
            fputs(in_list ? "</ul>\n" : "<ul>\n", stream);
        in_list = blocks[i].type == BLOCK_DETAIL;
        write_block(stream, &blocks[i++]);
    } while (i < count && block_is_attached(&blocks[i]));
    fputs(in_list ? "</ul>\n" : "", stream);
    if (blocks->type == BLOCK_TABLE)
        write_terms(stream, blocks, explained);
    fputs("</section>\n", stream);
    return i;
}

void html_write_document(FILE *stream, const Document *document)
{
    const Block *blocks = (const Block *)document->data;
    size_t count = document->len;
    unsigned explained = 0;
    fputs("<div class=\"summary\">\n", stream);
    for (size_t i = 0; i < count;) {
        if (blocks[i].type == BLOCK_TITLE)
            write_title(stream, blocks[i++].text);
        else if (blocks[i].type == BLOCK_DRAWING)
            fputs(blocks[i++].text, stream);
        else if (!block_is_shown(&blocks[i]))
            i++;
        else
            i += write_card(stream, &blocks[i], count - i, &explained);
    }
    fputs("</div>\n", stream);
}

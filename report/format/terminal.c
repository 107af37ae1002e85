#include "report/format/terminal.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/format/printable.h"
#include "report/format/units.h"

enum {
    MIN_WIDTH = 20,
    DEFAULT_WIDTH = 80, /* of a terminal that does not tell */
    MIN_HEIGHT = 24,
    LOG_TABLE_WIDTH = 132,    /* what CI logs show without scrolling */
    READABLE_NAME_WIDTH = 32, /* figures are dropped before a name gets shorter than this */
    MIN_NAME_WIDTH = 6,
    READABLE_REMARK_WIDTH = 20, /* it wraps to this before a name is shortened */
    INDENT = 2,
    GAP = 2,
    FULL_BAR_WIDTH = 20,
};

typedef struct {
    GString *out;
    Terminal terminal;
} Writer;

Terminal terminal_of(FILE *stream)
{
    Terminal terminal = {.unicode = g_get_charset(nullptr)};
    bool is_terminal = isatty(fileno(stream));
    struct winsize size = {};
    guint64 columns = 0;
    if (is_terminal)
        ioctl(fileno(stream), TIOCGWINSZ, &size);
    if (g_ascii_string_to_unsigned(g_getenv("COLUMNS") ?: "", 10, 1, G_MAXUINT16, &columns,
                                   nullptr))
        terminal.width = MAX((int)columns, MIN_WIDTH);
    else if (is_terminal)
        terminal.width = MAX(size.ws_col ?: DEFAULT_WIDTH, MIN_WIDTH);
    /* The shell's prompt takes a row. */
    terminal.height = MAX(size.ws_row, MIN_HEIGHT) - is_terminal;
    terminal.colour = is_terminal && *(g_getenv("NO_COLOR") ?: "") == '\0' &&
                      strcmp(g_getenv("TERM") ?: "dumb", "dumb") != 0;
    return terminal;
}

static void pad(Writer *writer, int width)
{
    g_string_append_printf(writer->out, "%*s", MAX(width, 0), "");
}

static void set_tone(Writer *writer, Tone tone, bool on)
{
    static const char *const CODES[] = {
        [TONE_STRONG] = "1", [TONE_FAINT] = "2", [TONE_PATH] = "2", [TONE_BAD] = "31"};
    if (writer->terminal.colour && tone != TONE_PLAIN)
        g_string_append_printf(writer->out, "\033[%sm", on ? CODES[tone] : "0");
}

static void trim_blanks(Writer *writer)
{
    while (writer->out->len > 0 && writer->out->str[writer->out->len - 1] == ' ')
        g_string_truncate(writer->out, writer->out->len - 1);
}

static void end_line(Writer *writer)
{
    trim_blanks(writer);
    g_string_append_c(writer->out, '\n');
}

/* Where a line that has `room` columns ends: between phrases that two blanks set apart, or else
 * at a blank, unless one word fills it. */
static const char *line_end(const char *text, int room)
{
    const char *end = printable_fitting(text, MAX(room, 2));
    if (*end == '\0')
        return end;
    const char *phrase_end = g_strrstr_len(text + 1, end - text + 1, "  ");
    return phrase_end ?: memrchr(text + 1, ' ', (size_t)(end - text)) ?: end;
}

/* Continues a line that has reached `column`. Further lines start at `hanging`. */
static void write_wrapped(Writer *writer, const char *raw, Tone tone, int column, int hanging)
{
    g_autofree char *safe = printable(raw, writer->terminal.unicode);
    int width = writer->terminal.width > 0 && tone != TONE_PATH ? writer->terminal.width : G_MAXINT;
    for (const char *text = safe; *text != '\0'; column = hanging) {
        const char *end = line_end(text, width - column);
        set_tone(writer, tone, true);
        g_string_append_len(writer->out, text, end - text);
        set_tone(writer, tone, false);
        text = end + strspn(end, " ");
        if (*text != '\0') {
            end_line(writer);
            pad(writer, hanging);
        }
    }
}

static void write_bars(Writer *writer, const GArray *bars)
{
    bool unicode = writer->terminal.unicode;
    g_autoptr(GString) line = g_string_new(nullptr);
    for (size_t i = 0; i < bars->len; i++) {
        const Bar *bar = &g_array_index(bars, Bar, i);
        long halves = MAX(lround(bar->share * FULL_BAR_WIDTH * 2), unicode ? 1 : 2);
        g_string_append_printf(line, "%s%s ", i > 0 ? "   " : "", bar->label);
        for (; halves >= 2; halves -= 2)
            g_string_append(line, unicode ? "█" : "#");
        g_string_append_printf(line, "%s %s", unicode && halves > 0 ? "▌" : "",
                               show_percent(bar->share).text);
    }
    pad(writer, INDENT);
    write_wrapped(writer, line->str, TONE_PLAIN, INDENT, INDENT);
    end_line(writer);
}

constexpr int DROPPED = -1;

static int natural_width(const Writer *writer, const Block *table, size_t column)
{
    int width = 0;
    for (size_t row = 0; row < table_row_count(table); row++) {
        g_autofree char *cell = printable(table_cell(table, row, column), writer->terminal.unicode);
        width = MAX(width, printable_width(cell) + (column == 0 && row > 0 ? INDENT : 0));
    }
    return width;
}

static int capped_width(const Block *table, const int *widths, size_t column, int cap)
{
    Fit fit = table->columns[column].fit;
    return fit == FIT_NAME || fit == FIT_REMARK ? MIN(widths[column], cap) : widths[column];
}

/* The table's width if no column that can shrink is wider than `cap`. */
static int64_t table_width(const Block *table, const int *widths, int cap)
{
    int64_t total = -GAP;
    for (size_t i = 0; i < table->column_count; i++)
        total += widths[i] == DROPPED ? 0 : GAP + capped_width(table, widths, i, cap);
    return total;
}

static int *lay_out(const Writer *writer, const Block *table)
{
    int room = writer->terminal.width ?: LOG_TABLE_WIDTH, priority = 0;
    int *widths = g_new0(int, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        widths[i] = natural_width(writer, table, i);
        priority = MAX(priority, table->columns[i].drop_priority);
    }
    for (; priority > 0; priority--) {
        for (size_t i = table->column_count; i-- > 0;) {
            if (table->columns[i].drop_priority == priority &&
                table_width(table, widths, READABLE_NAME_WIDTH) > room)
                widths[i] = DROPPED;
        }
    }
    size_t last = table->column_count - 1;
    widths[last] = capped_width(table, widths, last, room);
    while (table->columns[last].fit == FIT_REMARK && widths[last] > READABLE_REMARK_WIDTH &&
           table_width(table, widths, room) > room)
        widths[last]--;
    int cap = room;
    while (cap > MIN_NAME_WIDTH && table_width(table, widths, cap) > room)
        cap--;
    for (size_t i = 0; i < table->column_count; i++)
        widths[i] = capped_width(table, widths, i, cap);
    return widths;
}

static void write_cell(Writer *writer, const char *raw, Fit fit, int width)
{
    bool unicode = writer->terminal.unicode;
    g_autofree char *cell = printable_within(raw, unicode, width, unicode ? "…" : "...");
    int slack = width - printable_width(cell);
    pad(writer, fit == FIT_FIGURE ? slack : 0);
    g_string_append(writer->out, cell);
    pad(writer, fit == FIT_FIGURE ? 0 : slack);
}

static void write_row(Writer *writer, const Block *table, const int *widths, size_t row)
{
    Tone tone = row == 0 ? TONE_STRONG : TONE_PLAIN;
    set_tone(writer, tone, true);
    for (size_t i = 0, at = 0; i < table->column_count; i++) {
        const TableColumn *column = &table->columns[i];
        if (widths[i] == DROPPED)
            continue;
        const char *text = table_cell(table, row, i);
        int indent = i == 0 && row > 0 ? INDENT : 0;
        pad(writer, i > 0 ? GAP : indent);
        if (column->fit == FIT_REMARK && row > 0)
            write_wrapped(writer, text, TONE_PLAIN, (int)at + indent, (int)at + indent);
        else
            write_cell(writer, text, column->fit, widths[i] - indent);
        at += (size_t)widths[i] + GAP;
    }
    trim_blanks(writer);
    set_tone(writer, tone, false);
    end_line(writer);
}

static void write_block(Writer *writer, const Block *block)
{
    if (!block_is_shown(block))
        return;
    if (writer->out->len > 0 && !block_is_attached(block))
        end_line(writer);
    if (block->type == BLOCK_CODE) {
        g_autofree char *line = printable(block->text, writer->terminal.unicode);
        g_string_append_printf(writer->out, "%*s%s\n", INDENT, "", line);
    } else if (block->type == BLOCK_BARS) {
        write_bars(writer, block->bars);
    } else if (block->type == BLOCK_TABLE) {
        g_autofree int *widths = lay_out(writer, block);
        for (size_t row = 0; row < table_row_count(block); row++)
            write_row(writer, block, widths, row);
    } else {
        int indent = block->type == BLOCK_DETAIL ? INDENT : 0;
        pad(writer, indent);
        write_wrapped(writer, block->text, block->tone, indent, 2 * indent);
        end_line(writer);
    }
}

char *document_as_text(const Document *document, Terminal terminal)
{
    Writer writer = {g_string_new(nullptr), terminal};
    for (size_t i = 0; i < document->len; i++)
        write_block(&writer, &g_array_index(document, Block, i));
    return g_string_free(writer.out, false);
}

int document_line_count(const Document *document, Terminal terminal)
{
    g_autofree char *text = document_as_text(document, terminal);
    int count = 0;
    for (const char *end = text; (end = strchr(end, '\n')) != nullptr; end += strspn(end, "\n"))
        count++;
    return count;
}

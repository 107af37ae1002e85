/* The summary as plain text, made to fit one screen. */
#include <string.h>

#include "report/format/summary.h"

/* Much taller text has to be scrolled anyway, and is easier to read with its gaps. */
constexpr double MOST_SQUEEZED_SCREENS = 1.5;

static bool is_overview(const Selection *selection)
{
    return !selection->all && !selection->helpers && selection->limit == 0 &&
           selection->depth == 0 && selection->phases == 0 && selection->stage == nullptr;
}

/* Takes out the blank line under the title, and then others from the end. Each part still stands
 * out by its unindented heading. */
static void squeeze(GString *text, int height)
{
    int lines = 0;
    for (const char *at = text->str; (at = strchr(at, '\n')) != nullptr; at++)
        lines++;
    if (lines > height * MOST_SQUEEZED_SCREENS)
        return;
    for (const char *gap = strstr(text->str, "\n\n"); gap != nullptr && lines > height; lines--) {
        g_string_erase(text, gap - text->str, 1);
        gap = g_strrstr(text->str, "\n\n");
    }
}

void write_text(const Report *report, FILE *stream)
{
    Terminal terminal = terminal_of(stream);
    Report fitted = *report;
    fitted.screen = is_overview(&report->selection) ? &terminal : nullptr;
    g_autoptr(Document) document = summary_describe(&fitted);
    g_autofree char *rendered = document_as_text(document, terminal);
    g_autoptr(GString) text = g_string_new(rendered);
    if (fitted.screen != nullptr)
        squeeze(text, terminal.height);
    fputs(text->str, stream);
}

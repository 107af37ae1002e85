/* `report --format html`: the terminal's summary, and beneath it the build to explore. */
#include "report/format/html/data.h"
#include "report/format/html/page.h"
#include "report/format/summary.h"

void write_html(const Report *report, FILE *stream)
{
    g_autoptr(Document) head = document_new(), tables = document_new(), foot = document_new();
    Report unabridged = *report;
    unabridged.selection = (Selection){.all = true};
    summary_add_head(&unabridged, head);
    summary_add_tables(report, tables, G_MAXINT);
    summary_add_foot(&unabridged, foot);
    page_write_start(stream, head, tables, foot);
    html_write_data(stream, report->profile, report->rows->tree, nullptr, report->analysis,
                    PAGE_ROOM_BYTES);
    page_write_end(stream);
}

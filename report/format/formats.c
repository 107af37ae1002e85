#include "report/format/formats.h"

#include "report/format/markdown.h"
#include "report/format/summary.h"

const Format FORMATS[] = {
    {"text", write_text, "*.txt"},
    {"json", write_json, "*.json"},
    {"markdown", write_markdown, "*.md *.markdown"},
    {"html", write_html, "*.html *.htm"},
    {"csv", write_csv, "*.csv"},
    {"trace", write_trace, "*.trace *.trace.json trace.json"},
    {"openmetrics", write_openmetrics, "*.prom *.om *.openmetrics"},
    {},
};

void write_markdown(const Report *report, FILE *stream)
{
    g_autoptr(Document) document = summary_describe(report);
    g_autofree char *text = document_as_markdown(document);
    fputs(text, stream);
}

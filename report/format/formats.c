#include "report/format/formats.h"

#include "report/format/markdown.h"
#include "report/format/summary.h"

const Format FORMATS[] = {
    {"text", write_text},
    {"json", write_json},
    {"markdown", write_markdown},
    {"html", write_html},
    {"csv", write_csv},
    {"trace", write_trace},
    {"openmetrics", write_openmetrics},
    {NULL, NULL},
};

void write_markdown(const Report *report, FILE *stream)
{
    g_autoptr(Document) document = summary_describe(report);
    g_autofree char *text = document_as_markdown(document);
    fputs(text, stream);
}

#include "report/format/formats.h"

#include "report/format/markdown.h"
#include "report/format/summary.h"

const Format FORMATS[] = {
    {"text", write_text, "*.txt", ANALYSE_ADVICE},
    {"json", write_json, "*.json", ANALYSE_ADVICE_WITH_RANGES},
    {"markdown", write_markdown, "*.md *.markdown", ANALYSE_ADVICE},
    {"html", write_html, "*.html *.htm", ANALYSE_ADVICE_WITH_CURVE},
    {"csv", write_csv, "*.csv", ANALYSE_PROFILE},
    {"trace", write_trace, "*.trace *.trace.json trace.json", ANALYSE_PROFILE},
    {"openmetrics", write_openmetrics, "*.prom *.om *.openmetrics", ANALYSE_PROFILE},
    {},
};

void write_markdown(const Report *report, FILE *stream)
{
    g_autoptr(Document) document = summary_describe(report);
    g_autofree char *text = document_as_markdown(document);
    fputs(text, stream);
}

#include "report/format/formats.h"

#include "base/paths.h"
#include "base/word_lists.h"

const Format FORMATS[] = {
    {"text", write_text, ANALYSE_ADVICE, QUERY_SUMMARY, "*.txt"},
    {"json", write_json, ANALYSE_ADVICE_WITH_RANGES, QUERY_TABLES, "*.json"},
    {"markdown", write_markdown, ANALYSE_ADVICE, QUERY_SUMMARY, "*.md *.markdown"},
    {"html", write_html, ANALYSE_PAGE, QUERY_PAGE, "*.html *.htm"},
    {"csv", write_csv, ANALYSE_PROFILE, QUERY_ONE_TABLE, "*.csv"},
    {"trace", write_trace, ANALYSE_PROFILE, QUERY_INVOCATIONS, "*.trace *.trace.json trace.json"},
    {"openmetrics", write_openmetrics, ANALYSE_PROFILE, QUERY_TOP_STAGES,
     "*.prom *.om *.openmetrics"},
    {},
};

const char *format_of_file_name(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path_name(path), -1);
    const char *found = nullptr;
    for (const Format *format = FORMATS; format->name != nullptr; format++) {
        if (matches_listed(name, format->file_names))
            found = format->name;
    }
    return found;
}

#include "cli/summary.h"

#include "cli/analysis.h"
#include "cli/options.h"
#include "report/format/formats.h"

void summary_print(const char *recording_path)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(Analysis) analysis = analysis_open(recording_path, nullptr, ANALYSE_ADVICE, &error);
    if (analysis == nullptr) {
        complain("no summary: %s", error->message);
        return;
    }
    g_auto(Rows) rows = rows_query(&analysis->profile, &(Selection){}, QUERY_SUMMARY);
    fputc('\n', stderr);
    write_text(&(Report){.profile = &analysis->profile, .analysis = analysis, .rows = &rows},
               stderr);
}

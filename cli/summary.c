#include "cli/summary.h"

#include "cli/analysis.h"
#include "cli/options.h"
#include "report/format/formats.h"

void summary_print(const char *recording_path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Analysis) analysis = analysis_open(recording_path, NULL, &error);
    if (analysis == NULL) {
        complain("no summary: %s", error->message);
        return;
    }
    fputc('\n', stderr);
    write_text(&(Report){.profile = analysis->profile}, stderr);
}

/* The formats of `buildstat report`. A new one is a writer and a row in formats.c. */
#pragma once

#include <stdio.h>

#include "report/format/report.h"

/* The caller checks the stream for errors. */
typedef void FormatWriter(const Report *report, FILE *stream);

typedef struct {
    const char *name;
    FormatWriter *write;
    AnalysisLevel level;
    Query query;
    const char *file_names; /* that choose it, as in word_lists.h; a later row wins */
} Format;

/* The default comes first, and the last has no name. */
extern const Format FORMATS[];

FormatWriter write_text, write_json, write_markdown, write_html;
FormatWriter write_csv, write_trace, write_openmetrics;

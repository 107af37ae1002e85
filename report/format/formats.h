/* The formats of `buildstat report`, and all that they are given. A new one is a writer, and a row
 * in formats.c. */
#pragma once

#include "report/analysis/pipeline.h"
#include "report/analysis/query/rows.h"
#include "report/format/terminal.h"

typedef struct {
    const Profile *profile;
    Selection selection;
    const Rows *rows;         /* what the format's query gives for that selection */
    const Analysis *analysis; /* that holds the profile */
    const Terminal *screen;   /* that the summary should fit, or null */
} Report;

/* The caller checks the stream for errors. */
typedef void FormatWriter(const Report *report, FILE *stream);

FormatWriter write_text, write_json, write_markdown, write_html, write_csv, write_trace,
    write_openmetrics;

typedef struct {
    const char *name;
    FormatWriter *write;
    AnalysisLevel level;
    Query query;
    const char *file_names; /* that choose it, as in word_lists.h; a later row wins */
} Format;

/* The default comes first, and the last has no name. */
extern const Format FORMATS[];

/* The name of the format that the extension stands for, or null. */
const char *format_of_file_name(const char *path);

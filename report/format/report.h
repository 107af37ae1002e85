/* All that a format of `buildstat report` is given. */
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
    size_t brevity;           /* how much the summary leaves out to do so; from 0 */
    bool is_page;             /* its reader has a timeline, and perhaps no terminal */
} Report;

/* The caller checks the stream for errors. */
typedef void FormatWriter(const Report *report, FILE *stream);

FormatWriter write_text, write_json, write_markdown, write_html, write_csv, write_trace,
    write_openmetrics;

/* The formats of `buildstat report`. A new one is a writer, and a row in formats.c. */
#pragma once

#include "report/format/report.h"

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

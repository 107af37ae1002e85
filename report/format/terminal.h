/* Renders a document as plain text. */
#pragma once

#include <stdio.h>

#include "report/format/document.h"

typedef struct {
    int width; /* 0 for a file or a pipe, where sentences stay on one line */
    bool unicode;
    bool colour;
} Terminal;

/* What `stream` can show, going by its device, the locale, COLUMNS, TERM and NO_COLOR. */
Terminal terminal_of(FILE *stream);

char *document_as_text(const Document *document, Terminal terminal);

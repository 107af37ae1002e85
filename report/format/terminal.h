/* Renders a document as plain text. */
#pragma once

#include <stdio.h>

#include "report/format/document.h"

typedef struct {
    int width;  /* 0 for a file or a pipe, where sentences stay on one line */
    int height; /* what one screen holds; a file or a pipe is taken to be read on a small one */
    bool unicode;
    bool colour;
} Terminal;

/* What `stream` can show, going by its device, the locale, COLUMNS, TERM and NO_COLOR. */
Terminal terminal_of(FILE *stream);

char *document_as_text(const Document *document, Terminal terminal);
/* The lines of that text, without the blank ones. */
int document_line_count(const Document *document, Terminal terminal);

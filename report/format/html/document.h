/* Renders a document as HTML, which needs no script to be read. */
#pragma once

#include <stdio.h>

#include "report/format/document.h"

void html_write_document(FILE *stream, const Document *document);

/* Writes a stranger's text so that it stays text, in an element or a quoted attribute. */
void html_write_text(FILE *stream, const char *text);

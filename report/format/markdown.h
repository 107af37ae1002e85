/* Renders a document as GitHub-flavoured Markdown. */
#pragma once

#include "report/format/document.h"

/* At most a third of what GitHub takes as a job summary: long cells and tables are shortened. */
char *document_as_markdown(const Document *document);

/* Renders a document as GitHub-flavoured Markdown. */
#pragma once

#include "report/format/document.h"

/* No cell or sentence is kept longer than about a screenful, so the size follows the row count. */
char *document_as_markdown(const Document *document);

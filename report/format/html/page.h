/* One HTML file that needs nothing else: a summary, and the timelines of one or more builds. */
#pragma once

#include <stdio.h>

#include "report/format/document.h"

/* In base64 these take 9.3 MB, so that a page stays under 10 MB. */
enum { PAGE_ROOM_BYTES = 7000000 };

/* The summary starts with its title. `fallback` is shown only where scripts cannot run; it and
 * `foot` may be null. After this come the builds, by html_write_data, and then the end. */
void page_write_start(FILE *stream, const Document *summary, const Document *fallback,
                      const Document *foot);
void page_write_end(FILE *stream);

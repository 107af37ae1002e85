/* One HTML file that needs nothing else. That of `report` is written by write_html. That of
 * `compare` has the comparison, and beneath it the sides' timelines on one time axis. */
#pragma once

#include <stdio.h>

#include "report/format/headers.h"

/* A page of just a document, which starts with its title. It has no script. */
void document_page_write(const Document *document, FILE *stream);

/* That of `buildstat headers`, with the picture. */
void headers_page_write(const HeaderReport *report, const ParseTimes *times, FILE *stream);

/* A ranking can have hundreds of sides, whose timelines nobody would scroll through. */
constexpr size_t MOST_TIMELINES = 4;

/* The page of `compare` is its start, then its first sides in turn, and its end. `sets` are of
 * RunSet, in the comparison's order, and `profile` is that of the median run. */
void comparison_page_start(const Document *comparison, FILE *stream);
void comparison_page_add(const GPtrArray *sets, size_t index, const Profile *profile, FILE *stream);
void comparison_page_end(FILE *stream);

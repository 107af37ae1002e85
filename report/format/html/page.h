/* One HTML file that needs nothing else. That of `report` is written by write_html. That of
 * `compare` has the comparison, and beneath it the sides' timelines on one time axis. */
#pragma once

#include <stdio.h>

#include "report/analysis/profile.h"
#include "report/format/document.h"

/* A page of just a document, which starts with its title. It has no script. */
void document_page_write(const Document *document, FILE *stream);

typedef struct ComparisonPage ComparisonPage;

ComparisonPage *comparison_page_new(size_t side_count);
void comparison_page_free(ComparisonPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ComparisonPage, comparison_page_free)

/* Adds a side's timeline, unless there are too many already. Keeps nothing of the profile. */
void comparison_page_add(ComparisonPage *page, const char *name, const Profile *profile,
                         const GArray *tree);
void comparison_page_write(ComparisonPage *page, const Document *comparison, FILE *stream);
